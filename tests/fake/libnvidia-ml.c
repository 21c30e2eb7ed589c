/* A stand-in for NVML. GPU number STANDIN_BUSY_GPU has STANDIN_THROTTLE's reasons, and STANDIN_PROCESSES on
 * it. The driver's release is STANDIN_DRIVER. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int nvmlInit_v2(void);
int nvmlSystemGetDriverVersion(char *version, unsigned size);
int nvmlDeviceGetHandleByUUID(const char *uuid, void **device);
int nvmlDeviceGetCurrentClocksEventReasons(void *device, unsigned long long *reasons);
int nvmlDeviceGetComputeRunningProcesses_v3(void *device, unsigned *count, void *records);

static char busy, quiet;

static unsigned long setting(const char *name, unsigned long fallback)
{
    const char *text = getenv(name);
    return text ? strtoul(text, NULL, 0) : fallback;
}

int nvmlInit_v2(void)
{
    return 0;
}

int nvmlSystemGetDriverVersion(char *version, unsigned size)
{
    const char *release = getenv("STANDIN_DRIVER");
    return !release || snprintf(version, size, "%s", release) < 0;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, void **device)
{
    static const char start[] = "GPU-00000000-0000-0000-0000-0000000000";
    *device = strtoul(uuid + strlen(start), NULL, 16) == setting("STANDIN_BUSY_GPU", 0) ? &busy : &quiet;
    return strncmp(uuid, start, strlen(start));
}

int nvmlDeviceGetCurrentClocksEventReasons(void *device, unsigned long long *reasons)
{
    *reasons = device == &busy ? setting("STANDIN_THROTTLE", 0) : 0;
    return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void *device, unsigned *count, void *records)
{
    (void)records;
    *count = device == &busy ? (unsigned)setting("STANDIN_PROCESSES", 1) : 1;
    return 0;
}
