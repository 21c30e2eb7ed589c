/* One launch of a kernel, the same in the worker and in a caller's process. */
#ifndef CUDA_LAUNCHING_H
#define CUDA_LAUNCHING_H

#include "core/workload.h"
#include "cuda/driver.h"

/* Lets the function have this launch's shared memory and cluster. */
CUresult launching_allow(CUfunction function, const struct launch *launch, const struct target *target);
void launching_set_carveout(CUfunction function, const struct step *step);
/* Writes TENSOR_MAP_BYTES, at any alignment. */
CUresult launching_encode_map(const struct tensor_map *map, CUdeviceptr buffer_start, void *encoded);
CUresult launching_queue(CUfunction function, const struct launch *launch, void **arguments, CUstream stream);
/* The heap's size cannot change once a kernel has used it, so a limit is only ever raised. */
bool launching_raise_limits(struct limits limits, struct error *err);

#endif
