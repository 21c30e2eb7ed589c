/* The kernels that a program ran. */
#ifndef CAPTURE_PROFILE_H
#define CAPTURE_PROFILE_H

#include "core/plan.h"

struct shape_count {
    struct launch launch;
    uint64_t count;
};

struct kernel_profile {
    const char *symbol, *name; /* as linked, and demangled */
    uint64_t count, from_graphs, total_ns;
    struct shape_count *shapes; /* the commonest first */
    size_t shape_count;
};

struct program_profile {
    struct kernel_profile *kernels; /* by total time, the longest first */
    size_t count;
    uint64_t processes; /* that used CUDA */
    int exit_status;
};

#endif
