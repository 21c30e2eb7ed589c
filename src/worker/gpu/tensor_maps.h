/* Encodes a program's tensor maps, over its dataset's buffers as they lie now. */
#ifndef WORKER_GPU_TENSOR_MAPS_H
#define WORKER_GPU_TENSOR_MAPS_H

#include "worker/gpu/program.h"

/* Writes each into its argument, or queues its copy to the GPU and writes its address. */
bool tensor_maps_bind(struct gpu *gpu, const struct program *program);

#endif
