/* Gets a plan, a variant or a workload its images from the pool. */
#ifndef COMPILE_COMPILATION_H
#define COMPILE_COMPILATION_H

#include "compile/pool.h"
#include "core/workload.h"

/* The images that one piece of work waits for. Zero-initialise it. */
struct compilation {
    struct wanted_image {
        struct job *job;
        const struct image **destination;
    } * images;
    size_t count;
};

/* Once the compilation is ready, the plans hold their images. */
void compilation_add_plan(struct compilation *compilation, struct pool *pool, struct plan *plan);
void compilation_add_variant(struct compilation *compilation, struct pool *pool, struct variant *variant);
void compilation_add_workload(struct compilation *compilation, struct pool *pool, struct workload *workload);
bool compilation_is_ready(struct compilation *compilation, struct pool *pool);
bool compilation_wait(struct compilation *compilation, struct pool *pool, struct error *err);
/* Of a ready compilation: the first image that was not built, or null. */
const struct image *compilation_failure(const struct compilation *compilation);
/* Of a ready compilation: the time that its images took, less any that came from the cache. */
uint64_t compilation_time_ns(const struct compilation *compilation);
/* Has the release stop its compilers. */
void compilation_abandon(struct compilation *compilation, struct pool *pool);
/* The images may be gone after this. */
void compilation_release(struct compilation *compilation, struct pool *pool);

#endif
