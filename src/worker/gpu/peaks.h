/* Work that runs at the peak of one math unit. */
#ifndef WORKER_GPU_PEAKS_H
#define WORKER_GPU_PEAKS_H

#include "worker/gpu/timing.h"
#include "worker/requests.h"

struct peak_work {
    struct subject subject;
    double flops; /* of one launch; zero if the GPU lacks the unit */
};

/* A launch takes about half a millisecond on an H100. */
bool peak_work_load(struct gpu *gpu, enum math_unit unit, const struct tensor_kernels *kernels,
                    struct peak_work *work);

#endif
