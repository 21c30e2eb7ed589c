/* The kernels that a program ran. */
#ifndef CORE_CENSUS_H
#define CORE_CENSUS_H

#include "core/plan.h"

struct shape_count {
    struct launch launch;
    uint64_t count;
};

struct kernel_count {
    const char *symbol, *name; /* as linked, and demangled */
    uint64_t count, from_graphs, total_ns;
    struct shape_count *shapes; /* the commonest first */
    size_t shape_count;
};

struct census {
    struct kernel_count *kernels; /* by total time, the longest first */
    size_t count;
    uint64_t processes; /* that used CUDA */
    int exit_status;
};

#endif
