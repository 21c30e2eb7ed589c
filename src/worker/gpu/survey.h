/* Surveys a dataset's values on the GPU, to set its tolerances and to find checks that would catch little. */
#ifndef WORKER_GPU_SURVEY_H
#define WORKER_GPU_SURVEY_H

#include "worker/gpu/dataset.h"

/* Needs the pristine and expected copies. If no output has a value to check, the reference is wrong. */
bool survey_set_tolerances(struct gpu *gpu, struct dataset *dataset, struct texts *warnings);

#endif
