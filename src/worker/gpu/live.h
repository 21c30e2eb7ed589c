/* Data that comes from another process: a caller's own inputs, and a reference function's outputs. */
#ifndef WORKER_GPU_LIVE_H
#define WORKER_GPU_LIVE_H

#include "worker/gpu/dataset.h"

/* Copies the caller's data into this buffer's array. */
bool live_queue_input(struct gpu *gpu, const struct dataset *dataset, size_t index);
/* Has the reference function run on the arrays as they are, and puts its outputs in them. */
bool live_call_reference(struct gpu *gpu, const struct dataset *dataset);

#endif
