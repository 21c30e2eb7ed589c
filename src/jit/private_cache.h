/* Workers whose driver has a JIT cache of its own, so that measuring never alters the user's. */
#ifndef JIT_PRIVATE_CACHE_H
#define JIT_PRIVATE_CACHE_H

#include "worker/worker.h"

/* Opens the device in a new process that caches in `folder`. Null on failure. */
struct worker *worker_with_cache(const char *folder, int device, uint64_t timeout_ns, struct target *target,
                                 struct arena *arena, struct error *err);

#endif
