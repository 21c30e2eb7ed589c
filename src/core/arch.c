#include "core/arch.h"

enum { OLD_THOR = 101, THOR = 110, ORIN = 87, ORIN_RUNS_AMPERE_FROM = 13020 };

int32_t arch_present_number(int32_t number)
{
    return number == OLD_THOR ? THOR : number;
}

bool arch_is_same(int32_t first, int32_t second)
{
    return arch_present_number(first) == arch_present_number(second);
}

static bool is_in_family(int32_t code, int32_t gpu)
{
    code = arch_present_number(code);
    gpu = arch_present_number(gpu);
    return code / 10 == gpu / 10 && code <= gpu;
}

bool arch_ptx_runs_on(struct arch ptx, int32_t gpu)
{
    if (ptx.suffix == 'a')
        return arch_is_same(ptx.number, gpu);
    if (ptx.suffix == 'f')
        return is_in_family(ptx.number, gpu);
    return arch_present_number(ptx.number) <= arch_present_number(gpu);
}

static bool is_tegra(int32_t number)
{
    return number == 53 || number == 62 || number == 72 || number == ORIN || number == 88;
}

bool arch_cubin_runs_on(struct arch cubin, int32_t gpu, int64_t cuda_version)
{
    bool gpu_is_particular = is_tegra(gpu) && !(gpu == ORIN && cuda_version >= ORIN_RUNS_AMPERE_FROM);
    if (cubin.suffix == 'a' || is_tegra(cubin.number) || gpu_is_particular)
        return arch_is_same(cubin.number, gpu);
    return is_in_family(cubin.number, gpu);
}

/* CUDA 11.x reads PTX up to 7.x, and so on; but 12.6 brought no new version, so later 12s are one behind. */
int32_t newest_ptx_version(int64_t cuda_version)
{
    int32_t major = (int32_t)(cuda_version / 1000), minor = (int32_t)(cuda_version % 1000 / 10);
    return 10 * (major - 4) + minor - (major == 12 && minor >= 6);
}
