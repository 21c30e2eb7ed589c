/* gputune's own kernels, as a unit for the parent to compile and hand to the worker. */
#ifndef GPU_HELPERS_H
#define GPU_HELPERS_H

#include "core/unit.h"

/* In the order of the unit's kernels. */
enum helper_kernel {
    KERNEL_FILL,
    KERNEL_COMPARE,
    KERNEL_SURVEY,
    KERNEL_SWEEP,
    KERNEL_GATE,
    KERNEL_ARITHMETIC,
    KERNEL_COUNT
};

struct unit helpers_unit(int64_t arch, struct arena *arena);

#endif
