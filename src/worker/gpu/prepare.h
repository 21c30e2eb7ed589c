/* Makes an example: its inputs, its expected outputs, and its tolerances. */
#ifndef WORKER_GPU_PREPARE_H
#define WORKER_GPU_PREPARE_H

#include "worker/gpu/dataset.h"

/*
 * Makes the one in use, which must have its memory. The timing data must be made before any other kind. A
 * reference that fails sets the result. A check that would catch little adds to `warnings`.
 */
bool example_make(struct gpu *gpu, struct dataset *dataset, struct texts *warnings);

#endif
