#include "optimize/kernels.h"

#include "source/signature.h"

#include <stdlib.h>
#include <string.h>

static int longest_first(const void *left, const void *right)
{
    const struct kernel_total *a = left, *b = right;
    if (a->time_ns == b->time_ns)
        return strcmp(a->name, b->name);
    return a->time_ns < b->time_ns ? 1 : -1;
}

const struct kernel_total *kernel_totals_find(struct kernel_totals totals, const char *name)
{
    for (size_t i = 0; i < totals.count; i++)
        if (text_equal(totals.items[i].name, name))
            return &totals.items[i];
    return NULL;
}

struct kernel_totals kernel_totals_of(const struct program_profile *profile, struct arena *arena)
{
    struct kernel_totals totals = {arena_new(arena, profile->count, sizeof *totals.items), .count = 0};
    for (size_t i = 0; i < profile->count; i++) {
        const struct kernel_profile *instance = &profile->kernels[i];
        const char *name = signature_read(instance->name, arena).bare;
        struct kernel_total *total = (struct kernel_total *)kernel_totals_find(totals, name);
        if (!total)
            total = &totals.items[totals.count++];
        total->name = name;
        total->instances = arena_grow(arena, total->instances, total->instance_count, sizeof(void *));
        total->instances[total->instance_count++] = instance;
        total->launches += instance->count;
        total->time_ns += instance->total_ns;
        totals.launches += instance->count;
        totals.time_ns += instance->total_ns;
    }
    qsort(totals.items, totals.count, sizeof *totals.items, longest_first);
    return totals;
}

struct kernel_times kernel_totals_times(struct kernel_totals totals, struct arena *arena)
{
    struct kernel_times times = {arena_new(arena, totals.count, sizeof *times.items), totals.count};
    for (size_t i = 0; i < totals.count; i++)
        times.items[i] =
            (struct kernel_time){arena_text(arena, totals.items[i].name), (double)totals.items[i].time_ns};
    return times;
}

static struct key shape_key(const struct kernel_profile *instance, size_t shape)
{
    return key_join(key_of_text(instance->name),
                    key_of(&instance->shapes[shape].launch, sizeof(struct launch)));
}

bool kernel_repeats_less(const struct kernel_total *fewer, const struct kernel_total *usual)
{
    struct map shapes = {0};
    bool has_new_shape = false;
    for (size_t i = 0; i < usual->instance_count; i++)
        for (size_t k = 0; k < usual->instances[i]->shape_count; k++)
            map_add(&shapes, shape_key(usual->instances[i], k));
    for (size_t i = 0; i < fewer->instance_count; i++)
        for (size_t k = 0; k < fewer->instances[i]->shape_count; k++)
            has_new_shape |= !map_find(&shapes, shape_key(fewer->instances[i], k), NULL);
    map_free(&shapes);
    return fewer->launches < usual->launches && !has_new_shape;
}

/* The parts are summed, since their order depends on their times. */
struct key kernel_totals_key(struct kernel_totals totals)
{
    struct key sum = {0};
    for (const struct kernel_total *kernel = totals.items; kernel < totals.items + totals.count; kernel++) {
        for (size_t i = 0; i < kernel->instance_count; i++) {
            for (size_t k = 0; k < kernel->instances[i]->shape_count; k++) {
                struct key part = key_join(shape_key(kernel->instances[i], k),
                                           key_of_number(kernel->instances[i]->shapes[k].count));
                sum = (struct key){sum.low + part.low, sum.high + part.high};
            }
        }
    }
    return sum;
}
