#include "core/target.h"

#include "base/memory.h"

#include <stdio.h>

static const struct family {
    int64_t first_arch, sms, shared_kib, l2_mib, sm_threads;
} families[] = {
    {0, 56, 48, 4, 2048},       {70, 80, 96, 6, 2048},    {75, 40, 64, 4, 1024},    {80, 108, 163, 40, 2048},
    {86, 82, 99, 6, 1536},      {87, 16, 163, 4, 1536},   {88, 128, 99, 72, 1536},  {90, 132, 227, 50, 2048},
    {100, 148, 227, 126, 2048}, {110, 20, 227, 32, 1536}, {120, 170, 99, 96, 1536},
};

struct target target_typical(int64_t arch)
{
    const struct family *family = families;
    for (size_t i = 0; i < COUNT_OF(families) && families[i].first_arch <= arch; i++)
        family = &families[i];
    struct target target = {
        .arch = arch,
        .sms = family->sms,
        .max_threads = 1024,
        .max_shared = family->shared_kib << 10,
        .l2_bytes = family->l2_mib << 20,
        .max_block = {1024, 1024, 64},
        .max_grid = {INT32_MAX, 65535, 65535},
        .max_registers = 65536,
        .max_sm_threads = family->sm_threads,
    };
    snprintf(target.name, sizeof target.name, "sm_%d", (int)arch);
    return target;
}

double target_nominal_bytes_per_ns(const struct target *target)
{
    return 2 * (double)target->memory_clock_khz * (double)target->bus_bits / 8 / 1e6;
}
