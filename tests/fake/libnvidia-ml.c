/* A stand-in for NVML. GPU number STANDIN_BUSY_GPU has STANDIN_THROTTLE's reasons, and STANDIN_PROCESSES on
 * it. The driver's release is STANDIN_DRIVER. With STANDIN_POWER it has a power cap, a clock and an energy
 * counter, which follow what the stand-in driver's last kernel claims to draw; with 2, the counter is stuck.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

int nvmlInit_v2(void);
int nvmlSystemGetDriverVersion(char *version, unsigned size);
int nvmlDeviceGetHandleByUUID(const char *uuid, void **device);
int nvmlDeviceGetCurrentClocksEventReasons(void *device, unsigned long long *reasons);
int nvmlDeviceGetComputeRunningProcesses_v3(void *device, unsigned *count, void *records);
int nvmlDeviceGetEnforcedPowerLimit(void *device, unsigned *milliwatts);
int nvmlDeviceGetClockInfo(void *device, int kind, unsigned *megahertz);
int nvmlDeviceGetTotalEnergyConsumption(void *device, unsigned long long *millijoules);

enum { CAP_WATTS = 700, POWER_CAP = 4, NOT_SUPPORTED = 3, TICK_MS = 20 };

static char busy, quiet;

static unsigned long setting(const char *name, unsigned long fallback)
{
    const char *text = getenv(name);
    return text ? strtoul(text, NULL, 0) : fallback;
}

static double watts(void)
{
    return setting("STANDIN_POWER", 0)
               ? ((double (*)(void))dlsym(dlopen("libcuda.so.1", RTLD_NOW), "standin_watts"))()
               : 0;
}

int nvmlDeviceGetEnforcedPowerLimit(void *device, unsigned *milliwatts)
{
    (void)device;
    *milliwatts = 1000 * CAP_WATTS;
    return setting("STANDIN_POWER", 0) ? 0 : NOT_SUPPORTED;
}

int nvmlDeviceGetClockInfo(void *device, int kind, unsigned *megahertz)
{
    (void)device, (void)kind;
    *megahertz = watts() < CAP_WATTS ? 1800 : 1200;
    return setting("STANDIN_POWER", 0) ? 0 : NOT_SUPPORTED;
}

int nvmlDeviceGetTotalEnergyConsumption(void *device, unsigned long long *millijoules)
{
    static unsigned long long total = 1;
    static long last_tick;
    struct timespec now;
    (void)device;
    clock_gettime(CLOCK_MONOTONIC, &now);
    const long tick = (now.tv_sec * 1000 + now.tv_nsec / 1000000) / TICK_MS;
    if (last_tick && setting("STANDIN_POWER", 0) == 1)
        total += (unsigned long long)(watts() * TICK_MS * (double)(tick - last_tick));
    last_tick = tick;
    *millijoules = total;
    return setting("STANDIN_POWER", 0) ? 0 : NOT_SUPPORTED;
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
    *reasons |= watts() < CAP_WATTS ? 0 : POWER_CAP;
    return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void *device, unsigned *count, void *records)
{
    (void)records;
    *count = device == &busy ? (unsigned)setting("STANDIN_PROCESSES", 1) : 1;
    return 0;
}
