/*
 * Runs a batch again and again, with no pause, and watches the GPU meanwhile.
 *
 * Under such a load the GPU lowers its clock until it draws no more than its power cap. So a window starts
 * with some time to settle, which is not measured. NVML's energy counter moves only about ten times a second,
 * so the power is the energy between two of its moves, over the time between them.
 */
#ifndef WORKER_GPU_STEADY_H
#define WORKER_GPU_STEADY_H

#include "worker/gpu/batch.h"
#include "worker/requests.h"

struct window_plan {
    uint64_t settling_ns, measuring_ns;
    bool is_brief; /* it waits for no energy, and ends as soon as the power cap is reached */
};

/* `nvml_device` may be null. */
bool steady_run(struct gpu *gpu, const struct batch *batch, void *nvml_device, struct window_plan plan,
                struct window *window);

#endif
