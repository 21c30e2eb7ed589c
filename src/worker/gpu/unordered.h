/*
 * `compare: unordered`: each plane must hold the right elements, in any order. If they are the very same, a
 * hash on the GPU shows it. Otherwise both sides are sorted on the host, and matched within the tolerance.
 */
#ifndef WORKER_GPU_UNORDERED_H
#define WORKER_GPU_UNORDERED_H

#include "worker/gpu/dataset.h"

/* Elements that have no match set the result. */
bool unordered_judge(struct gpu *gpu, const struct dataset *dataset, size_t index);

#endif
