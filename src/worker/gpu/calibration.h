/*
 * Measures how much the computation amplifies rounding. The reference is run again with each random float
 * moved by a little more than a correct variant's arithmetic could move it. Each tile of the outputs may then
 * differ by a few times what it moved. So a sum that cancels gets a tolerance that follows its terms,
 * whatever the kernel is.
 */
#ifndef WORKER_GPU_CALIBRATION_H
#define WORKER_GPU_CALIBRATION_H

#include "worker/gpu/dataset.h"

/* Of the example in use. It does nothing the second time. A reference that fails sets the result. */
bool example_calibrate(struct gpu *gpu, struct dataset *dataset);

#endif
