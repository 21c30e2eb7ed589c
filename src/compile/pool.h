/* Compiles units in the background, one process to a core, and never the same unit twice. */
#ifndef COMPILE_POOL_H
#define COMPILE_POOL_H

#include "compile/toolchain.h"

enum { JOBS_LIMIT = 1024 };

struct pool;
struct job;

/* Zero `processes` means as many as the cores and memory allow. They start when there is work. */
struct pool *pool_new(const struct context *context, const struct toolchain *toolchain, uint32_t processes,
                      uint64_t timeout_ns) NEVER_NULL;
void pool_free(struct pool *pool);
/* Before any work: makes it compile everything anew. */
void pool_bypass_cache(struct pool *pool);
/* Before any work: makes it compile the user's code anew, and replace what the cache has of it. */
void pool_distrust_cache(struct pool *pool);
uint32_t pool_size(const struct pool *pool);

struct pool_counts {
    size_t backlog;    /* jobs queued or running */
    size_t waiting;    /* jobs that wait for the PTX that one of those makes */
    size_t held;       /* jobs, done or not, that someone holds */
    uint64_t compiled; /* cache hits and gputune's own kernels aside */
    uint64_t busy_ns;  /* the compilers' time, summed */
};
struct pool_counts pool_count(struct pool *pool);

/* Stops the jobs that nobody holds, and returns when no compiler is running. Only then may a source be freed.
 * After a cancellation it stops the held jobs too. */
void pool_quieten(struct pool *pool);
/* Waits until some job finishes, or for a short while. `finished_seen` starts at zero, and is the caller's
 * count of the jobs that it knows of. Fails on a cancellation, or if the machine cannot compile. */
bool pool_wait(struct pool *pool, uint64_t *finished_seen, struct error *err);

/* Holds the unit's job until pool_release. */
struct job *pool_submit(struct pool *pool, const struct unit *unit) NEVER_NULL;
/* Has it compiled when a compiler has nothing else to do, unless the pool is quietened first. */
void pool_compile_ahead(struct pool *pool, const struct unit *unit);
/* Null until it is done. */
const struct image *pool_image(struct pool *pool, const struct job *job);
/* Has its compiler stopped once nobody holds it. Otherwise that goes on, for the cache. */
void pool_abandon(struct pool *pool, struct job *job);
void pool_release(struct pool *pool, struct job *job);

#endif
