/* Shared memory that may be on a GPU. The driver must be started, with a context of that GPU current. */
#ifndef CUDA_GPU_SHARING_H
#define CUDA_GPU_SHARING_H

#include "base/shared_memory.h"
#include "cuda/driver.h"

/* Makes it on the GPU, and leaves it unmapped. */
bool gpu_sharing_create(struct shared_memory *memory, uint64_t bytes, CUdevice device, struct error *err);
/* These two also take memory that is on the host. */
bool gpu_sharing_map(struct shared_memory *memory, bool is_writable, CUdevice device, struct error *err);
void gpu_sharing_close(struct shared_memory *memory);

#endif
