/* gputune's own kernels, as a plan with no steps, for the parent to compile and hand to the worker. */
#ifndef WORKER_HELPERS_H
#define WORKER_HELPERS_H

#include "core/math_unit.h"
#include "core/plan.h"

/* In the order of the plan's units. */
enum helper_kernel {
    KERNEL_FILL,
    KERNEL_COMPARE,
    KERNEL_SURVEY,
    KERNEL_DIGEST,
    KERNEL_NOISE,
    KERNEL_POISON_SHARED,
    KERNEL_SWEEP,
    KERNEL_GATE,
    KERNEL_ARITHMETIC,
    KERNEL_REREAD,
    KERNEL_UNPOISON,
    KERNEL_COUNT
};

struct plan helpers_plan(int64_t arch, struct arena *arena);
/* Likewise, the one kernel that keeps this unit of the tensor cores busy. It compiles only if the GPU has the
 * unit. */
struct plan helpers_tensor_plan(int64_t arch, enum math_unit unit, struct arena *arena);

#endif
