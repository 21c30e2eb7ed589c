/* Why the driver's JIT cache does not help a process. */
#ifndef JIT_CACHE_HEALTH_H
#define JIT_CACHE_HEALTH_H

#include "jit/jit.h"

/* One process's environment, with null for what is unset, and its JIT work. */
struct process_record {
    const char *disable, *path, *max_size, *force_jit, *force_any_jit, *home;

    uint64_t compiles, stores;
    bool finished;
};

void cache_health_check(const struct process_record *process, struct arena *arena,
                        struct observation *observation);

#endif
