/* Images on disk, shared between runs. A cache that cannot be read or written only costs time. */
#ifndef COMPILE_CACHE_H
#define COMPILE_CACHE_H

#include "base/buf.h"
#include "base/key.h"

#include <stdatomic.h>

/* Any thread may use it. */
struct cache {
    const char *folder; /* null if there is nowhere to keep one */
    uint64_t size_limit;
    atomic_uint_least64_t written; /* since the last trim */
};

/* With no folder, or a limit of zero, it keeps nothing. */
void cache_open(struct cache *cache, const char *folder, uint64_t size_limit);
/* A damaged entry is a miss. */
bool cache_load(const struct cache *cache, struct key key, struct buf *content);
void cache_save(struct cache *cache, struct key key, const struct buf *content);
/* If anything was written, removes the least recently used entries past the cap. */
void cache_trim(struct cache *cache);

#endif
