/* Looks for whatever else is using the GPU, or slowing it. */
#ifndef WORKER_GPU_MONITOR_H
#define WORKER_GPU_MONITOR_H

#include "worker/gpu/gpu.h"
#include "worker/requests.h"

#include <pthread.h>

struct monitor {
    const char *uuid;
    pthread_t finder;
    bool is_finding;
    bool has_partner; /* a process that works with this one, and so disturbs nothing */
    void *nvml_device;
};

/* NVML is slow to start, so it does so in the background. The monitor must stay where it is. */
void monitor_start(struct monitor *monitor, const struct gpu *gpu);
/* Null if NVML does not know the GPU. */
void *monitor_device(struct monitor *monitor);
bool monitor_read(struct monitor *monitor, struct gpu *gpu, struct disturbance *seen);

#endif
