/* What the driver says of a GPU. */
#ifndef CUDA_DEVICE_H
#define CUDA_DEVICE_H

#include "base/error.h"
#include "core/target.h"

/* Needs driver_start, and no context. */
bool device_describe(int index, struct target *target, struct error *err);

#endif
