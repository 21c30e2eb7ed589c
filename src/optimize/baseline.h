/*
 * The program as it is written, which every variant is held to.
 *
 * It runs three times, to show what varies anyway. In one run each launch is delayed, so that every time that
 * it prints differs, however coarse. It may also run with one kernel skipped: if the answer stays the same,
 * the check is blind to that kernel.
 */
#ifndef OPTIMIZE_BASELINE_H
#define OPTIMIZE_BASELINE_H

#include "optimize/verdict.h"

/* Set the first group, and zero the rest. */
struct baseline {
    struct workshop *workshop;
    struct run_request request;
    struct allowance allowance;

    struct arena arena;
    struct workspace *workspace;
    struct baseline_runs runs;
    uint64_t first_ended_ns;
    bool tolerates_guards; /* it gives the same answer with guard bands, and writes to none */
    enum sight { SIGHT_UNKNOWN, SIGHT_CHECKED, SIGHT_BLIND } * sights; /* by kernel of the first run */
};

/* Starts its build. `changes` are none, unless the space file gives every variant some option. */
bool baseline_start(struct baseline *baseline, const struct source_changes *changes, struct error *err);
/* Finishes the build, and makes the first run. It is an error if either fails, or no kernel runs. */
bool baseline_run_first(struct baseline *baseline, struct error *err);
/* Makes the other runs, unless that is done. */
bool baseline_learn(struct baseline *baseline, struct error *err);
/* Whether the check sees the work of this one of the first run's kernels. */
bool baseline_sees(struct baseline *baseline, size_t kernel, bool *sees, struct error *err);
bool baseline_sees_any(struct baseline *baseline, bool *sees, struct error *err);
void baseline_free(struct baseline *baseline);

/* How a variant is run: under a limit that follows from the baseline's own time. */
struct run_request baseline_variant_request(const struct baseline *baseline);

#endif
