/* What this process may use of the machine, after CPU affinity and control groups. */
#ifndef BASE_RESOURCES_H
#define BASE_RESOURCES_H

#include <stdint.h>

struct resources {
    uint32_t cores;
    uint64_t memory_bytes;
};

struct resources resources_available(void);

/* Lowers `resources` to the limits of the groups in `membership` (as /proc/self/cgroup) under `root`. */
void resources_apply_groups(struct resources *resources, const char *root, const char *membership);

#endif
