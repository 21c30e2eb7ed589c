/* What the compare kernel is given for a buffer, and the words for what it finds. */
#ifndef WORKER_GPU_MISMATCH_H
#define WORKER_GPU_MISMATCH_H

#include "worker/gpu/dataset.h"

/* Each includes the one before. A set-up may write inputs, and a reference has no expected outputs. */
enum check_level { CHECK_GUARDS, CHECK_INPUTS, CHECK_EVERYTHING };

/* Of an output that is not matched in place, it compares only the guard bands. */
struct compare_args comparison_of(struct gpu *gpu, const struct dataset *dataset, size_t index, size_t field,
                                  enum check_level level);

/* Each of these makes the result `wrong`, and returns false. */
bool report_overrun(struct gpu *gpu, const struct dataset *dataset, size_t index,
                    const struct findings *findings);
bool report_mismatch(struct gpu *gpu, const struct dataset *dataset, size_t index,
                     const struct findings *findings);

/* As in "; rtol 1e-05, atol 2e-05", or empty if it allows nothing. */
const char *allowance_text(struct arena *arena, struct allowance allowance) NEVER_NULL;

#endif
