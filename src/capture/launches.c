#include "capture/launches.h"

#include <stdlib.h>
#include <string.h>

struct reading {
    struct arena *arena;
    struct program_profile *profile;
    struct seen_launch *seen;
    struct map kernels, shapes;
    const char *rest; /* of the record that is being read */
};

static uint64_t next_number(struct reading *reading)
{
    char *end = NULL;
    uint64_t number = strtoull(reading->rest, &end, 10);
    reading->rest = end + (*end == ' ');
    return number;
}

static const char *next_word(struct reading *reading)
{
    const char *word = arena_copy(reading->arena, reading->rest, strcspn(reading->rest, " "));
    reading->rest += strlen(word);
    reading->rest += *reading->rest == ' ';
    return word;
}

static struct launch next_launch(struct reading *reading)
{
    struct launch launch = {.cluster = {1, 1, 1}};
    for (int i = 0; i < 6; i++)
        (i < 3 ? launch.grid : launch.block)[i % 3] = (int64_t)next_number(reading);
    launch.shared_bytes = (int64_t)next_number(reading);
    return launch;
}

static void take_ran(struct reading *reading)
{
    struct program_profile *profile = reading->profile;
    uint64_t count = next_number(reading), from_graphs = next_number(reading),
             total_ns = next_number(reading);
    struct launch launch = next_launch(reading);
    struct key key = key_of_text(reading->rest), shape_key = key_join(key, key_of(&launch, sizeof launch));
    size_t place = profile->count;
    if (!map_find(&reading->kernels, key, &place)) {
        map_put(&reading->kernels, key, place);
        ARENA_PUSH(reading->arena, profile->kernels, profile->count)->symbol = next_word(reading);
        profile->kernels[place].name = arena_text(reading->arena, reading->rest);
    }
    struct kernel_profile *kernel = &profile->kernels[place];
    size_t shape = kernel->shape_count;
    if (!map_find(&reading->shapes, shape_key, &shape)) {
        map_put(&reading->shapes, shape_key, shape);
        ARENA_PUSH(reading->arena, kernel->shapes, kernel->shape_count)->launch = launch;
    }
    kernel->shapes[shape].count += count;
    kernel->count += count;
    kernel->from_graphs += from_graphs;
    kernel->total_ns += total_ns;
}

static void take_kernel(struct reading *reading)
{
    reading->seen->symbol = next_word(reading);
    reading->seen->name = arena_text(reading->arena, reading->rest);
}

static void take_launch(struct reading *reading)
{
    struct launch *launch = &reading->seen->launch;
    *launch = next_launch(reading);
    for (int axis = 0; axis < 3; axis++)
        launch->cluster[axis] = (int64_t)next_number(reading);
    launch->cooperative = (int64_t)next_number(reading);
}

static void take_parameter(struct reading *reading)
{
    size_t size = strlen(reading->rest) / 2;
    unsigned char *bytes = arena_new(reading->arena, size, 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)strtoul(
            (const char[]){reading->rest[2 * i], reading->rest[2 * i + 1], '\0'}, NULL, 16);
    *ARENA_PUSH(reading->arena, reading->seen->parameters, reading->seen->parameter_count) =
        (struct seen_parameter){.bytes = bytes, .size = size};
}

static void take_region(struct reading *reading)
{
    struct seen_region *region =
        ARENA_PUSH(reading->arena, reading->seen->regions, reading->seen->region_count);
    region->bytes = next_number(reading);
    region->is_managed = next_number(reading);
    region->symbol = next_word(reading);
}

static void take_refusal(struct reading *reading)
{
    uint64_t kind = next_number(reading);
    error_write(&reading->seen->refusal, kind == ERROR_MACHINE ? ERROR_MACHINE : ERROR_ANSWER, "%s",
                reading->rest);
}

static void take_captured(struct reading *reading)
{
    reading->seen->is_complete = true;
}

static void take_link(struct reading *reading, struct links *links, bool is_host)
{
    struct link link = {.at = next_number(reading), .is_host = is_host};
    link.region = next_number(reading);
    link.into = next_number(reading);
    if (is_host || link.region < reading->seen->region_count)
        *ARENA_PUSH(reading->arena, links->items, links->count) = link;
}

/* These records start with the number of the parameter or region that they are about. */
static void take_detail(struct reading *reading, const char *owner, const char *detail)
{
    struct seen_launch *seen = reading->seen;
    bool of_region = text_starts(owner, "region_");
    uint64_t index = next_number(reading);
    if (index >= (of_region ? seen->region_count : seen->parameter_count))
        return;
    if (text_equal(detail, "pointer") || text_equal(detail, "host")) {
        take_link(reading, of_region ? &seen->regions[index].links : &seen->parameters[index].links,
                  text_equal(detail, "host"));
    } else if (of_region && text_equal(detail, "changed")) {
        seen->regions[index].first_change = next_number(reading);
        seen->regions[index].end_of_changes = next_number(reading);
    } else if (of_region) {
        seen->regions[index].has_unfollowed = true;
    }
}

static void take_record(void *context, const char *key, const char *value)
{
    static const struct {
        const char *key;
        void (*take)(struct reading *reading);
    } rows[] = {{"ran", take_ran},          {"kernel", take_kernel},
                {"launch", take_launch},    {"parameter", take_parameter},
                {"region", take_region},    {"refused", take_refusal},
                {"captured", take_captured}};
    struct reading *reading = context;
    reading->rest = value;
    if (text_starts(key, "region_") || text_starts(key, "parameter_"))
        take_detail(reading, key, strchr(key, '_') + 1);
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (text_equal(key, rows[i].key))
            rows[i].take(reading);
}

static void end_process(void *context)
{
    ((struct reading *)context)->profile->processes++;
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

bool launches_watch(struct injection *injection, struct arena *arena, struct program_profile *profile,
                    struct seen_launch *seen, struct error *err)
{
    struct reading reading = {.arena = arena, .profile = profile, .seen = seen};
    *profile = (struct program_profile){0};
    *seen = (struct seen_launch){0};
    bool ok = injection_run(injection, (struct log_reader){take_record, end_process, &reading}, arena, err);
    profile->exit_status = injection->exit_status;
    for (size_t i = 0; i < profile->count; i++)
        qsort(profile->kernels[i].shapes, profile->kernels[i].shape_count, sizeof *profile->kernels[i].shapes,
              commonest_first);
    if (profile->count)
        qsort(profile->kernels, profile->count, sizeof *profile->kernels, longest_first);
    map_free(&reading.kernels);
    map_free(&reading.shapes);
    return ok;
}
