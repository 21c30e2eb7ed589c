/* Surveys an example's values on the GPU, to set its tolerances and to find checks that would catch little.
 */
#ifndef WORKER_GPU_SURVEY_H
#define WORKER_GPU_SURVEY_H

#include "worker/gpu/dataset.h"

/* Of a copy of the array whose layout starts at `base`. `start` is an inout buffer's pristine copy, or zero.
 */
bool survey_view(struct gpu *gpu, const struct array *array, struct view view, CUdeviceptr base,
                 CUdeviceptr start, struct survey *found);

/*
 * Needs the pristine and expected copies. The reference is wrong if no output has a value to check, or if it
 * gives NaN or infinity at the tuned size that the timing data does not.
 */
bool survey_example(struct gpu *gpu, struct dataset *dataset, struct texts *warnings);

#endif
