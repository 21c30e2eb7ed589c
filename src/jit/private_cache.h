/* A JIT cache for the driver that is gputune's own, so that measuring never alters the user's. */
#ifndef JIT_PRIVATE_CACHE_H
#define JIT_PRIVATE_CACHE_H

#include "base/text.h"

/* The environment of a worker whose driver caches in `folder`. */
struct texts private_cache_environment(const char *folder, struct arena *arena);

#endif
