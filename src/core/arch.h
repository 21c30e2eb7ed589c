/* Which code runs on which GPU. docs/jit.md states the rules. */
#ifndef CORE_ARCH_H
#define CORE_ARCH_H

#include <stdbool.h>
#include <stdint.h>

struct arch {
    int32_t number; /* 90 */
    char suffix;    /* 'a' for that GPU alone, 'f' for its family, or zero */
};

/* CUDA 13 renamed sm_101 to sm_110. */
int32_t arch_present_number(int32_t number);
bool arch_is_same(int32_t first, int32_t second);
bool arch_ptx_runs_on(struct arch ptx, int32_t gpu);
/* `cuda_version` is the driver's, as in 12040, or zero if it is unknown. */
bool arch_cubin_runs_on(struct arch cubin, int32_t gpu, int64_t cuda_version);
/* The newest PTX that this driver reads: 90 for ISA 9.0. */
int32_t newest_ptx_version(int64_t cuda_version);

#endif
