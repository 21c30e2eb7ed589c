#include "cuda/nvml.h"

#include "cuda/library.h"

enum { PROCESS_LIMIT = 256, PROCESS_RECORD_WORDS = 4, POWER_CAP = 0x4, SM_CLOCK = 1 };

/* Declared here because NVML comes with the driver, and toolkits may lack its header. */
static struct nvml {
    int (*init)(void);
    int (*find)(const char *uuid, void **device);
    int (*driver_version)(char *version, unsigned size);
    int (*throttle_reasons)(void *device, unsigned long long *reasons);
    int (*compute_processes)(void *device, unsigned *count, void *records);
    int (*power_cap)(void *device, unsigned *milliwatts);
    int (*clock)(void *device, int kind, unsigned *megahertz);
    int (*energy)(void *device, unsigned long long *millijoules);
} nvml;

static const struct symbol_row rows[] = {
    {"nvmlInit_v2", offsetof(struct nvml, init)},
    {"nvmlDeviceGetHandleByUUID", offsetof(struct nvml, find)},
};

/* Any of these may be absent. Of two names for one call, the newer is last. */
static const struct symbol_row optional_rows[] = {
    {"nvmlSystemGetDriverVersion", offsetof(struct nvml, driver_version)},
    {"nvmlDeviceGetCurrentClocksThrottleReasons", offsetof(struct nvml, throttle_reasons)},
    {"nvmlDeviceGetCurrentClocksEventReasons", offsetof(struct nvml, throttle_reasons)},
    {"nvmlDeviceGetComputeRunningProcesses_v2", offsetof(struct nvml, compute_processes)},
    {"nvmlDeviceGetComputeRunningProcesses_v3", offsetof(struct nvml, compute_processes)},
    {"nvmlDeviceGetEnforcedPowerLimit", offsetof(struct nvml, power_cap)},
    {"nvmlDeviceGetClockInfo", offsetof(struct nvml, clock)},
    {"nvmlDeviceGetTotalEnergyConsumption", offsetof(struct nvml, energy)},
};

static const struct {
    unsigned long long bits;
    const char *reason;
} throttles[] = {
    {0x20 | 0x40, "its temperature"},
    {0x80, "the power brake"},
    {0x8, "a hardware slowdown"},
    {POWER_CAP, "its power cap"},
};

static bool start(void)
{
    void *library = library_open("libnvidia-ml.so.1", rows, COUNT_OF(rows), &nvml, &(struct error){0});
    if (library)
        library_find_optional(library, optional_rows, COUNT_OF(optional_rows), &nvml);
    return library && nvml.init() == 0;
}

const char *nvml_driver_release(struct arena *arena)
{
    char release[80] = "";
    bool is_known = start() && nvml.driver_version && nvml.driver_version(release, sizeof release - 1) == 0;
    return is_known ? arena_text(arena, release) : "";
}

void *nvml_find_device(const char *uuid)
{
    void *device = NULL;
    return start() && nvml.find(uuid, &device) == 0 ? device : NULL;
}

static unsigned long long throttle_reasons(void *device)
{
    unsigned long long reasons = 0;
    return device && nvml.throttle_reasons && nvml.throttle_reasons(device, &reasons) == 0 ? reasons : 0;
}

struct nvml_state nvml_read(void *device)
{
    struct nvml_state state = {0};
    unsigned long long reasons = throttle_reasons(device), records[PROCESS_LIMIT][PROCESS_RECORD_WORDS];
    unsigned count = PROCESS_LIMIT;
    if (device && nvml.compute_processes && nvml.compute_processes(device, &count, records) == 0)
        state.processes = count;
    for (size_t i = 0; i < COUNT_OF(throttles) && !state.throttle; i++) {
        state.throttle = reasons & throttles[i].bits ? throttles[i].reason : NULL;
        state.is_power_capped = state.throttle && throttles[i].bits == POWER_CAP;
    }
    return state;
}

bool nvml_is_power_capped(void *device)
{
    return throttle_reasons(device) & POWER_CAP;
}

double nvml_power_cap_watts(void *device)
{
    unsigned milliwatts = 0;
    return device && nvml.power_cap && nvml.power_cap(device, &milliwatts) == 0 ? milliwatts / 1e3 : 0;
}

double nvml_clock_mhz(void *device)
{
    unsigned megahertz = 0;
    return device && nvml.clock && nvml.clock(device, SM_CLOCK, &megahertz) == 0 ? megahertz : 0;
}

uint64_t nvml_energy_mj(void *device)
{
    unsigned long long millijoules = 0;
    return device && nvml.energy && nvml.energy(device, &millijoules) == 0 ? millijoules : 0;
}
