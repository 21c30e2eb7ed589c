/* The kernels that a program ran. */
#ifndef CAPTURE_PROFILE_H
#define CAPTURE_PROFILE_H

#include "core/plan.h"
#include "inject/injection.h"

struct shape_count {
    struct launch launch;
    uint64_t count, total_ns;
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
    const char *fault; /* as in "poke made an illegal memory access"; null if no kernel faulted */

    /* With WATCH_COPIES. Time in which work overlaps counts once, and for a kernel if one is running. */
    uint64_t kernel_ns, copy_ns;
    uint64_t working_ns; /* from the start of the first work to the end of the last */
};

/* Has the injection watch kernels. Run it, and then finish the profile. */
struct profiler *profile_start(struct injection *injection, struct program_profile *profile,
                               struct arena *arena) NEVER_NULL;
void profile_finish(struct profiler *profiler, const struct injection *injection);

uint64_t profile_total_ns(const struct program_profile *profile);
/* How many of its first kernels make up 90% of that. */
size_t profile_count_leaders(const struct program_profile *profile);
const struct shape_count *kernel_longest_shape(const struct kernel_profile *kernel) NEVER_NULL;

/* A record's grid, block and shared bytes. */
struct launch record_launch(const char **rest);

#endif
