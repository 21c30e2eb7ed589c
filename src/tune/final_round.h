/*
 * The final round decides the winner and the speed-up.
 *
 * The search gives each variant only a few samples, so the one that looks best there is often just the
 * luckiest. It has also seen only one set of data. So the leaders are measured again, in three steps.
 *
 * First the finalists are chosen, and each is checked a few times on new timing data, and once on every other
 * kind.
 *
 * Then they race: they are timed in turn, so that any drift of the GPU touches all alike. There are up to
 * three passes of more and more samples, and a finalist that has clearly lost drops out. After each pass,
 * its cost is the median of its samples, with a 95% confidence interval. ranking.h says which are tied.
 *
 * With sustained timing there are fewer finalists, and each sample is a window of steady load. The cost is
 * then a launch's time in that window, or its energy.
 *
 * Last the winner is checked many times more, to catch a data race that shows only now and then. If asked,
 * the first few then run under a sanitizer.
 *
 * At one of many shapes, a finalist that has had its checks at another gets them again only if it wins, and
 * the winner's last check is shorter.
 *
 * A finalist that fails at any step is out for good. The round then starts over, since another variant may
 * deserve its place.
 */
#ifndef TUNE_FINAL_ROUND_H
#define TUNE_FINAL_ROUND_H

#include "core/run.h"
#include "tune/companions.h"
#include "tune/evaluator.h"
#include "tune/history.h"

/* The variants that have passed a finalist's checks, and a winner's, at some shape. */
struct proofs {
    struct map checked, crowned;
};

struct final_request {
    struct evaluator evaluator;
    struct history history; /* a failure is saved at once */
    uint64_t search_seed;
    struct mode mode;
    bool sanitizes;
    struct companions *companions; /* they join the finalists; may be null */
    struct proofs *proofs;         /* at one of many shapes; otherwise null */
    struct key code;               /* of the problem entries that change what is compiled */
    struct arena *arena;           /* for reasons and warnings */
};

struct final_report {
    struct ceilings ceilings;
    struct texts warnings;
    bool disturbed; /* at every attempt */
};

/* Gives the finalists their final costs, and marks those that fail. */
bool final_round(const struct final_request *request, struct trials *trials, struct final_report *report,
                 struct error *err);

#endif
