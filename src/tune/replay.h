/* Runs the search loop against recorded times, with no GPU. */
#ifndef TUNE_REPLAY_H
#define TUNE_REPLAY_H

#include "core/recording.h"
#include "tune/search_request.h"

struct replay_settings {
    const char *strategy; /* a strategy's name, or "auto" */
    uint64_t seed;
    uint64_t max_evals; /* zero for no limit */
    uint64_t budget_ns; /* on a simulated clock; zero for none */
    uint64_t pending;   /* results at a time, as with that many compilers; zero for one */
};

struct replay_report {
    const char *strategy;
    uint64_t seed;
    uint64_t valid;        /* the recording's variants */
    size_t repeats;        /* rows left out, as an earlier one has their parameters */
    uint64_t simulated_ns; /* zero without a budget */
    struct trials trials;
    struct trial optimum; /* of the whole recording; it has no values if nothing there is ok */
};

bool replay(const struct context *context, const struct recording *recording,
            const struct replay_settings *settings, struct arena *arena, struct replay_report *report,
            struct error *err);

#endif
