#include "capture/launches.h"

#include "base/file.h"
#include "cuda/demangle.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The activity record of a kernel that ran while a launch was being captured. */
struct timed_kernel {
    uint64_t start, time_ns, registers, cache_preference;
    const char *symbol;
};

struct reading {
    struct arena *arena;
    struct jobs *jobs;
    struct timed_kernel *timed; /* in the process that is being read */
    size_t timed_count;
    const char *origin, *origin_of; /* the latest file that was logged, and its module */
    struct job *job;                /* that the record is about */
    const char *rest;               /* of the record */
};

static uint64_t next(struct reading *reading)
{
    return record_number(&reading->rest);
}

static void take_step(struct reading *reading)
{
    struct seen_step *step = ARENA_PUSH(reading->arena, reading->job->steps, reading->job->step_count);
    step->launch = record_launch(&reading->rest);
    for (int axis = 0; axis < 3; axis++)
        step->launch.cluster[axis] = (int64_t)next(reading);
    step->launch.cooperative = (int64_t)next(reading);
    step->carveout = (int64_t)next(reading) - 1;
    step->limits.heap = next(reading);
    step->limits.stack = next(reading);
    step->module = record_word(&reading->rest, reading->arena);
    if (reading->origin && text_equal(reading->origin_of, step->module))
        step->origin = reading->origin;
    step->symbol = arena_text(reading->arena, reading->rest);
    step->name = demangle(reading->arena, step->symbol);
}

static void take_parameter(struct reading *reading)
{
    if (!reading->job->step_count)
        return;
    struct seen_step *step = &reading->job->steps[reading->job->step_count - 1];
    size_t size = 0;
    const unsigned char *bytes = hex_decode(reading->rest, reading->arena, &size);
    *ARENA_PUSH(reading->arena, step->parameters, step->parameter_count) =
        (struct seen_parameter){bytes, size};
}

static void take_launch_time(struct reading *reading)
{
    if (reading->job->step_count)
        reading->job->steps[reading->job->step_count - 1].launched_at = next(reading);
}

static void take_region(struct reading *reading)
{
    struct seen_region *region =
        ARENA_PUSH(reading->arena, reading->job->regions, reading->job->region_count);
    region->number = reading->job->region_count - 1;
    region->base = next(reading);
    region->bytes = next(reading);
    region->memory = (enum memory)next(reading);
    region->is_cut = next(reading);
    reading->job->is_partial |= region->is_cut;
    region->symbol = arena_text(reading->arena, reading->rest);
}

static void take_pointer(struct reading *reading)
{
    struct job *job = reading->job;
    uint64_t region = next(reading);
    if (region >= job->region_count)
        return;
    job->regions[region].holds_pointers = true;
    *ARENA_PUSH(reading->arena, job->pointers, job->pointer_count) =
        (struct seen_pointer){region, next(reading)};
}

static void take_change(struct reading *reading)
{
    uint64_t index = next(reading), first = next(reading);
    if (index >= reading->job->region_count)
        return;
    struct seen_region *region = &reading->job->regions[index];
    *ARENA_PUSH(reading->arena, region->changes, region->change_count) =
        (struct extent){first, next(reading)};
}

/* From the driver's CUarray_format. */
static enum scalar channel_scalar(uint64_t format)
{
    static const enum scalar scalars[] = {
        [1] = SCALAR_UINT8, [2] = SCALAR_UINT16, [3] = SCALAR_UINT32,   [8] = SCALAR_INT8,
        [9] = SCALAR_INT16, [10] = SCALAR_INT32, [16] = SCALAR_FLOAT16, [32] = SCALAR_FLOAT32};
    return scalars[format % COUNT_OF(scalars)];
}

static void take_texture(struct reading *reading)
{
    struct seen_texture *seen =
        ARENA_PUSH(reading->arena, reading->job->textures, reading->job->texture_count);
    struct texture *texture = &seen->texture;
    seen->handle = next(reading);
    seen->data = next(reading);
    texture->is_surface = (uint32_t)next(reading);
    seen->type.scalar = channel_scalar(next(reading));
    seen->type.lanes = (uint32_t)next(reading);
    for (int axis = 0; axis < 3; axis++)
        texture->size[axis] = next(reading);
    texture->pitch = next(reading);
    uint32_t *settings[] = {&texture->is_layered,           &texture->interpolates,
                            &texture->has_unit_coordinates, &texture->reads_fractions,
                            &texture->addressing[0],        &texture->addressing[1],
                            &texture->addressing[2]};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        *settings[i] = (uint32_t)next(reading);
    texture->reads_fractions &=
        !texture->is_surface && !scalar_is_float(seen->type.scalar) && scalar_bytes(seen->type.scalar) < 4;
}

static void take_tensor_map(struct reading *reading)
{
    struct seen_tensor_map seen = {.shape_key = next(reading)};
    size_t size = 0;
    const unsigned char *bytes = hex_decode(reading->rest, reading->arena, &size);
    if (size != sizeof seen.map)
        return;
    memcpy(&seen.map, bytes, size);
    if (seen.map.rank >= 1 && seen.map.rank <= TENSOR_MAP_RANK_LIMIT && tensor_map_type(seen.map.type))
        *ARENA_PUSH(reading->arena, reading->job->tensor_maps, reading->job->tensor_map_count) = seen;
}

static void take_refusal(struct reading *reading)
{
    uint64_t kind = next(reading);
    error_write(&reading->job->refusal, kind == ERROR_MACHINE ? ERROR_MACHINE : ERROR_ANSWER, "%s",
                reading->rest);
}

static void take_captured(struct reading *reading)
{
    reading->job->is_complete = true;
}

static void take_left_out(struct reading *reading)
{
    reading->job->is_partial = true;
}

static void take_timed(struct reading *reading)
{
    struct timed_kernel *timed = ARENA_PUSH(reading->arena, reading->timed, reading->timed_count);
    uint64_t *numbers[] = {&timed->start, &timed->time_ns, &timed->registers, &timed->cache_preference};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        *numbers[i] = next(reading);
    timed->symbol = arena_text(reading->arena, reading->rest);
}

static void take_record(void *context, const char *key, const char *value)
{
    /* These start with their job's number. */
    static const struct {
        const char *key;
        void (*take)(struct reading *reading);
    } rows[] = {{"step", take_step},         {"launched", take_launch_time}, {"parameter", take_parameter},
                {"region", take_region},     {"pointer", take_pointer},      {"changed", take_change},
                {"texture", take_texture},   {"refused", take_refusal},      {"captured", take_captured},
                {"left_out", take_left_out}, {"tensor_map", take_tensor_map}};
    struct reading *reading = context;
    reading->rest = value;
    if (text_equal(key, "timed"))
        take_timed(reading);
    if (text_equal(key, "origin")) {
        reading->origin_of = record_word(&reading->rest, reading->arena);
        reading->origin = arena_text(reading->arena, reading->rest);
    }
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        uint64_t number = text_equal(key, rows[i].key) ? next(reading) : UINT64_MAX;
        if (number < reading->jobs->count) {
            reading->job = &reading->jobs->items[number];
            rows[i].take(reading);
        }
    }
}

static int earliest_first(const void *left, const void *right)
{
    const struct timed_kernel *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

/* A cache preference is the older way to ask for a carve-out. */
static void find_time(const struct reading *reading, struct seen_step *step)
{
    static const int64_t carveouts[] = {-1, 100, 0, 50};
    for (const struct timed_kernel *timed = reading->timed; timed < reading->timed + reading->timed_count;
         timed++) {
        if (step->time_ns || timed->start < step->launched_at || !text_equal(timed->symbol, step->symbol))
            continue;
        step->time_ns = timed->time_ns;
        step->registers = timed->registers;
        if (step->carveout < 0 && timed->cache_preference < COUNT_OF(carveouts))
            step->carveout = carveouts[timed->cache_preference];
    }
}

static void end_process(void *context)
{
    struct reading *reading = context;
    if (!reading->timed_count)
        return;
    qsort(reading->timed, reading->timed_count, sizeof *reading->timed, earliest_first);
    for (struct job *job = reading->jobs->items; job < reading->jobs->items + reading->jobs->count; job++)
        for (size_t i = 0; i < job->step_count; i++)
            find_time(reading, &job->steps[i]);
    reading->timed = NULL;
    reading->timed_count = 0;
}

uint64_t job_time_ns(const struct job *job)
{
    uint64_t time_ns = 0;
    for (size_t i = 0; i < job->step_count; i++)
        time_ns += job->steps[i].time_ns;
    return time_ns;
}

bool job_check_launched(const struct job *job, struct error *err)
{
    if (!job->step_count && job->refusal.kind)
        return error_set(err, ERROR_ANSWER, "%s", job->refusal.message);
    return job->step_count ||
           error_set(err, ERROR_ANSWER,
                     "the program's second run, which gets no standard input, did not launch it in the "
                     "same shape where it can be captured");
}

static void ask_for(struct jobs *jobs, struct texts *environment, struct arena *arena)
{
    struct buf lines = {0};
    buf_puts(&lines, INJECTION_JOBS "=");
    for (struct job *job = jobs->items; job < jobs->items + jobs->count; job++) {
        const struct launch shape = job->shape ? *job->shape : (struct launch){0};
        job->folder = jobs->folder;
        job->number = (size_t)(job - jobs->items);
        buf_printf(&lines, "%" PRIu64 " %d", job->launch, job->is_by_part);
        for (int i = 0; i < 6; i++)
            buf_printf(&lines, " %" PRId64, (i < 3 ? shape.grid : shape.block)[i % 3]);
        buf_printf(&lines, " %s\n", job->kernels);
    }
    texts_add(environment, arena, buf_finish(&lines, arena));
    if (!jobs->count)
        return;
    texts_add(environment, arena, arena_printf(arena, INJECTION_BYTE_LIMIT "=%" PRIu64, jobs->byte_limit));
    texts_add(environment, arena, arena_printf(arena, INJECTION_TIMEOUT "=%" PRIu64, jobs->timeout_ns));
    texts_add(environment, arena,
              arena_printf(arena, INJECTION_DATA "=%s", path_absolute(arena, jobs->folder)));
}

bool launches_watch(struct injection *injection, struct jobs *jobs, struct arena *arena,
                    struct program_profile *profile, struct error *err)
{
    struct reading reading = {.arena = arena, .jobs = jobs};
    struct profiler *profiler = profile_start(injection, profile, arena);
    ask_for(jobs, &injection->environment, arena);
    injection_add_reader(injection, (struct log_reader){take_record, end_process, &reading});
    bool ok = injection_run(injection, arena, err);
    profile_finish(profiler, injection);
    return ok;
}
