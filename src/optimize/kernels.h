/* A run's kernels by their bare names, which stay the same when a variant changes their template arguments.
 */
#ifndef OPTIMIZE_KERNELS_H
#define OPTIMIZE_KERNELS_H

#include "capture/profile.h"

struct kernel_total {
    const char *name;
    uint64_t launches, time_ns;
    const struct kernel_profile **instances; /* the longest first */
    size_t instance_count;
};

struct kernel_totals {
    struct kernel_total *items; /* the longest first */
    size_t count;
    uint64_t launches, time_ns;
};

struct kernel_totals kernel_totals_of(const struct program_profile *profile, struct arena *arena);
/* Null if it did not run. */
const struct kernel_total *kernel_totals_find(struct kernel_totals totals, const char *name);
struct kernel_times kernel_totals_times(struct kernel_totals totals, struct arena *arena);

/* Whether `fewer` only repeats the launches of `usual`, or some of them, fewer times. */
bool kernel_repeats_less(const struct kernel_total *fewer, const struct kernel_total *usual);
/* Of the kernels' names, shapes and counts. */
struct key kernel_totals_key(struct kernel_totals totals);

#endif
