#include "capture/profile.h"

#include "cuda/demangle.h"
#include "source/signature.h"

#include <stdlib.h>
#include <string.h>

struct interval {
    uint64_t start, end;
    bool is_copy;
};

struct profiler {
    struct arena *arena;
    struct program_profile *profile;
    struct map kernels, shapes;
    struct interval *intervals;
    size_t interval_count;
    const char *fault;
    struct texts suspects;
};

struct launch record_launch(const char **rest)
{
    struct launch launch = {.cluster = {1, 1, 1}};
    for (int i = 0; i < 6; i++)
        (i < 3 ? launch.grid : launch.block)[i % 3] = (int64_t)record_number(rest);
    launch.shared_bytes = (int64_t)record_number(rest);
    return launch;
}

static void take_ran(struct profiler *profiler, const char *rest)
{
    struct program_profile *profile = profiler->profile;
    uint64_t count = record_number(&rest), from_graphs = record_number(&rest),
             total_ns = record_number(&rest);
    struct launch launch = record_launch(&rest);
    struct key key = key_of_text(rest), shape_key = key_join(key, key_of(&launch, sizeof launch));
    size_t place = profile->count;
    if (!map_find(&profiler->kernels, key, &place)) {
        map_put(&profiler->kernels, key, place);
        *ARENA_PUSH(profiler->arena, profile->kernels, profile->count) = (struct kernel_profile){
            .symbol = arena_text(profiler->arena, rest), .name = demangle(profiler->arena, rest)};
    }
    struct kernel_profile *kernel = &profile->kernels[place];
    size_t shape = kernel->shape_count;
    if (!map_find(&profiler->shapes, shape_key, &shape)) {
        map_put(&profiler->shapes, shape_key, shape);
        ARENA_PUSH(profiler->arena, kernel->shapes, kernel->shape_count)->launch = launch;
    }
    kernel->shapes[shape].count += count;
    kernel->shapes[shape].total_ns += total_ns;
    kernel->count += count;
    kernel->from_graphs += from_graphs;
    kernel->total_ns += total_ns;
}

static void take_busy_times(struct profiler *profiler, const char *rest)
{
    uint64_t start = 0;
    for (const char *before = NULL; *rest && rest != before;) {
        before = rest;
        bool is_copy = record_number(&rest);
        start += record_number(&rest); /* a negative step wraps round */
        *HEAP_PUSH(profiler->intervals, profiler->interval_count) =
            (struct interval){start, start + record_number(&rest), is_copy};
    }
}

static void take_record(void *context, const char *key, const char *value)
{
    struct profiler *profiler = context;
    struct arena *arena = profiler->arena;
    profiler->profile->processes += text_equal(key, "started");
    if (text_equal(key, "ran"))
        take_ran(profiler, value);
    else if (text_equal(key, "busy"))
        take_busy_times(profiler, value);
    else if (text_equal(key, "fault"))
        profiler->fault = arena_text(arena, value);
    else if (text_equal(key, "suspect"))
        texts_add_once(&profiler->suspects, arena, signature_shorten(demangle(arena, value), arena));
}

struct profiler *profile_start(struct injection *injection, struct program_profile *profile,
                               struct arena *arena)
{
    struct profiler *profiler = arena_new(arena, 1, sizeof *profiler);
    *profiler = (struct profiler){.arena = arena, .profile = profile};
    *profile = (struct program_profile){0};
    injection->watched |= WATCH_KERNELS;
    injection_add_reader(injection, (struct log_reader){take_record, NULL, profiler});
    return profiler;
}

static int longest_first(const void *left, const void *right)
{
    const struct kernel_profile *a = left, *b = right;
    if (a->total_ns == b->total_ns)
        return strcmp(a->name, b->name);
    return a->total_ns < b->total_ns ? 1 : -1;
}

static int commonest_first(const void *left, const void *right)
{
    const struct shape_count *a = left, *b = right;
    return (a->count < b->count) - (a->count > b->count);
}

static int earliest_first(const void *left, const void *right)
{
    const struct interval *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

/* The time that the sorted intervals cover. `reached` gets the end of the last. */
static uint64_t covered_ns(const struct profiler *profiler, bool with_copies, uint64_t *reached)
{
    uint64_t total = 0;
    *reached = 0;
    for (const struct interval *at = profiler->intervals; at < profiler->intervals + profiler->interval_count;
         at++) {
        if ((at->is_copy && !with_copies) || at->end <= *reached)
            continue;
        total += at->end - MAX(at->start, *reached);
        *reached = at->end;
    }
    return total;
}

static void sum_busy_times(const struct profiler *profiler)
{
    struct program_profile *profile = profiler->profile;
    uint64_t end = 0;
    qsort(profiler->intervals, profiler->interval_count, sizeof *profiler->intervals, earliest_first);
    profile->kernel_ns = covered_ns(profiler, false, &end);
    profile->copy_ns = covered_ns(profiler, true, &end) - profile->kernel_ns;
    profile->working_ns = end - profiler->intervals->start;
}

void profile_finish(struct profiler *profiler, const struct injection *injection)
{
    struct program_profile *profile = profiler->profile;
    struct arena *arena = profiler->arena;
    profile->exit_status = injection->exit_status;
    for (size_t i = 0; i < profile->count; i++)
        qsort(profile->kernels[i].shapes, profile->kernels[i].shape_count, sizeof *profile->kernels[i].shapes,
              commonest_first);
    if (profile->count)
        qsort(profile->kernels, profile->count, sizeof *profile->kernels, longest_first);
    if (profiler->interval_count)
        sum_busy_times(profiler);
    if (profiler->fault)
        profile->fault = arena_printf(
            arena, "%s %s",
            profiler->suspects.count ? texts_join(&profiler->suspects, arena, " or ") : "a kernel",
            profiler->fault);
    map_free(&profiler->kernels);
    map_free(&profiler->shapes);
    free(profiler->intervals);
}

uint64_t profile_total_ns(const struct program_profile *profile)
{
    uint64_t total_ns = 0;
    for (size_t i = 0; i < profile->count; i++)
        total_ns += profile->kernels[i].total_ns;
    return total_ns;
}

size_t profile_count_leaders(const struct program_profile *profile)
{
    const double wanted_ns = 0.9 * (double)profile_total_ns(profile);
    size_t count = 0;
    for (double covered_ns = 0; covered_ns < wanted_ns; count++)
        covered_ns += (double)profile->kernels[count].total_ns;
    return count;
}

const struct shape_count *kernel_longest_shape(const struct kernel_profile *kernel)
{
    const struct shape_count *longest = kernel->shapes;
    for (size_t i = 1; i < kernel->shape_count; i++)
        longest = kernel->shapes[i].total_ns > longest->total_ns ? &kernel->shapes[i] : longest;
    return longest;
}
