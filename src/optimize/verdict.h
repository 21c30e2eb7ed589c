/* Judges a run of a variant against the runs of the program as it is written. */
#ifndef OPTIMIZE_VERDICT_H
#define OPTIMIZE_VERDICT_H

#include "optimize/baseline_runs.h"

/* Reasons have these, so that a constant can be named for what it does. */
#define CHANGES_THE_ANSWER "changes the answer"
#define DOES_LESS_WORK "does less work"
#define CANNOT_BE_CHECKED "cannot be checked"

#define NOTHING_TO_CHECK                                                                                     \
    "nothing that can be checked comes out of the program: its answer is the same with its kernels "         \
    "skipped, or differs in every run"

/* Sets the result's failure, if the run has one. The allowance's echoes are those of the changed constants.
 */
void verdict_judge(const struct baseline_runs *baseline, const struct observation *run,
                   struct allowance allowance, struct arena *arena, struct result *result);
/* The first way in which its answer differs, whatever kernels it ran; or null. */
const char *verdict_difference(const struct baseline_runs *baseline, const struct observation *run,
                               const struct allowance *allowance, struct arena *arena);
/* What is compared besides the exit status, and warnings of what cannot be. */
void verdict_describe(const struct baseline_runs *baseline, const struct allowance *allowance,
                      struct arena *arena, struct texts *checked, struct texts *warnings);

#endif
