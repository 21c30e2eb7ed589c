#include "worker/gpu/monitor.h"

#include "cuda/nvml.h"
#include "worker/gpu/timing.h"

static void *find_nvml_device(void *argument)
{
    struct monitor *monitor = argument;
    monitor->nvml_device = nvml_find_device(monitor->uuid);
    return NULL;
}

void monitor_start(struct monitor *monitor, const struct gpu *gpu)
{
    monitor->uuid = gpu->target.uuid;
    monitor->is_finding = pthread_create(&monitor->finder, NULL, find_nvml_device, monitor) == 0;
}

void *monitor_device(struct monitor *monitor)
{
    if (monitor->is_finding)
        pthread_join(monitor->finder, NULL);
    monitor->is_finding = false;
    return monitor->nvml_device;
}

bool monitor_read(struct monitor *monitor, struct gpu *gpu, struct disturbance *seen)
{
    struct nvml_state state = nvml_read(monitor_device(monitor));
    gpu->is_paced |= state.is_power_capped;
    const uint32_t ours = 1U + monitor->has_partner;
    *seen = (struct disturbance){
        .throttle = state.throttle,
        .is_power_capped = state.is_power_capped,
        .other_processes = MAX(state.processes, ours) - ours,
        .gate_gave_up = gpu->gate_gave_up,
    };
    return timing_detect_slicing(gpu, &seen->is_time_sliced);
}
