#include "compile/compilation.h"

#include <stdlib.h>

static void add_unit(struct compilation *compilation, struct pool *pool, const struct unit *unit,
                     const struct image **destination)
{
    *HEAP_PUSH(compilation->images, compilation->count) =
        (struct wanted_image){pool_submit(pool, unit), destination};
    *destination = NULL;
}

void compilation_add_plan(struct compilation *compilation, struct pool *pool, struct plan *plan)
{
    for (size_t i = 0; i < plan->unit_count; i++)
        add_unit(compilation, pool, &plan->units[i], &plan->images[i]);
}

void compilation_add_variant(struct compilation *compilation, struct pool *pool, struct variant *variant)
{
    for (size_t i = 0; i < variant->plan_count; i++)
        compilation_add_plan(compilation, pool, &variant->plans[i]);
}

void compilation_add_workload(struct compilation *compilation, struct pool *pool, struct workload *workload)
{
    struct plan *plan = NULL;
    for (size_t i = 0; (plan = workload_plan(workload, i)); i++)
        compilation_add_plan(compilation, pool, plan);
}

bool compilation_is_ready(struct compilation *compilation, struct pool *pool)
{
    for (size_t i = 0; i < compilation->count; i++) {
        const struct wanted_image *image = &compilation->images[i];
        if (!*image->destination && !(*image->destination = pool_image(pool, image->job)))
            return false;
    }
    return true;
}

bool compilation_wait(struct compilation *compilation, struct pool *pool, struct error *err)
{
    uint64_t finished_seen = 0;
    while (!compilation_is_ready(compilation, pool))
        if (!pool_wait(pool, &finished_seen, err))
            return false;
    return true;
}

const struct image *compilation_failure(const struct compilation *compilation)
{
    for (size_t i = 0; i < compilation->count; i++)
        if (!(*compilation->images[i].destination)->built)
            return *compilation->images[i].destination;
    return NULL;
}

uint64_t compilation_time_ns(const struct compilation *compilation)
{
    struct map seen = {0};
    uint64_t time_ns = 0;
    for (size_t i = 0; i < compilation->count; i++)
        if (map_add(&seen, key_of_number((uintptr_t)compilation->images[i].job)))
            time_ns += (*compilation->images[i].destination)->compile_ns;
    map_free(&seen);
    return time_ns;
}

void compilation_abandon(struct compilation *compilation, struct pool *pool)
{
    for (size_t i = 0; i < compilation->count; i++)
        pool_abandon(pool, compilation->images[i].job);
}

void compilation_release(struct compilation *compilation, struct pool *pool)
{
    for (size_t i = 0; i < compilation->count; i++)
        pool_release(pool, compilation->images[i].job);
    free(compilation->images);
    *compilation = (struct compilation){0};
}
