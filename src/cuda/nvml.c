#include "cuda/nvml.h"

#include "cuda/library.h"

enum { PROCESS_LIMIT = 256, PROCESS_RECORD_WORDS = 4 };

/* Declared here because NVML comes with the driver, and toolkits may lack its header. */
static struct nvml {
    int (*init)(void);
    int (*find)(const char *uuid, void **device);
    int (*throttle_reasons)(void *device, unsigned long long *reasons);
    int (*compute_processes)(void *device, unsigned *count, void *records);
} nvml;

static const struct symbol_row rows[] = {
    {"nvmlInit_v2", offsetof(struct nvml, init)},
    {"nvmlDeviceGetHandleByUUID", offsetof(struct nvml, find)},
    {"nvmlDeviceGetCurrentClocksThrottleReasons", offsetof(struct nvml, throttle_reasons)},
    {"nvmlDeviceGetComputeRunningProcesses_v3", offsetof(struct nvml, compute_processes)},
};

static const struct {
    unsigned long long bits;
    const char *reason;
} throttles[] = {
    {0x20 | 0x40, "its temperature"},
    {0x80, "the power brake"},
    {0x8, "a hardware slowdown"},
    {0x4, "its power cap"},
};

void *nvml_find_device(const char *uuid)
{
    struct error ignored;
    void *device = NULL;
    bool found = library_open("libnvidia-ml.so.1", rows, COUNT_OF(rows), &nvml, &ignored) &&
                 nvml.init() == 0 && nvml.find(uuid, &device) == 0;
    return found ? device : NULL;
}

struct nvml_state nvml_read(void *device)
{
    struct nvml_state state = {0};
    unsigned long long reasons = 0, records[PROCESS_LIMIT][PROCESS_RECORD_WORDS];
    unsigned count = PROCESS_LIMIT;
    if (device && nvml.compute_processes(device, &count, records) == 0)
        state.processes = count;
    if (device && nvml.throttle_reasons(device, &reasons) == 0)
        for (size_t i = 0; i < COUNT_OF(throttles) && !state.throttle; i++)
            state.throttle = reasons & throttles[i].bits ? throttles[i].reason : NULL;
    return state;
}
