#include "store/rows.h"

#include <stddef.h>

#define LAUNCH_FORMAT "{s:[III], s:[III], s:[III], s:I, s:I}"

static void bind_metrics(struct query *query, const struct result *result)
{
    json_t *json = json_object();
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        if (result->metrics[metric] != 0)
            json_object_set_new(json, metric_name(metric), json_real(result->metrics[metric]));
    json_t *kernels = result->kernels.count ? json_object() : NULL;
    for (size_t i = 0; i < result->kernels.count; i++)
        json_object_set_new(kernels, result->kernels.items[i].name,
                            json_real(result->kernels.items[i].time_ns));
    if (kernels)
        json_object_set_new(json, "kernels_ns", kernels);
    bind_json(query, json);
}

static void column_metrics(struct query *query, struct result *result, struct arena *arena)
{
    json_t *json = column_skip_null(query) ? NULL : column_json(query), *time = NULL;
    const char *name = NULL;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        result->metrics[metric] = json_number_value(json_object_get(json, metric_name(metric)));
    json_t *kernels = json_object_get(json, "kernels_ns");
    json_object_foreach (kernels, name, time)
        *ARENA_PUSH(arena, result->kernels.items, result->kernels.count) =
            (struct kernel_time){arena_text(arena, name), json_number_value(time)};
    json_decref(json);
}

void bind_result(struct query *query, const struct result *result)
{
    bind_text(query, outcome_name(result->outcome));
    bind_text(query, result->reason);
    bind_real(query, result->outcome == OUTCOME_OK ? result->cost : 0);
    bind_metrics(query, result);
    bind_integer(query, result->disturbed);
    bind_integer(query, result->samples);
    bind_integer(query, result->registers);
    bind_integer(query, result->static_shared_bytes);
    bind_integer(query, result->local_bytes);
    bind_real(query, result->occupancy);
    bind_key(query, result->execution);
}

struct result column_result(struct query *query, struct arena *arena)
{
    struct result result = {0};
    const char *outcome = column_text(query, arena);
    result.outcome = outcome_parse(outcome ? outcome : "");
    result.reason = column_text(query, arena);
    if (!result.reason && result.outcome != OUTCOME_OK)
        result.reason = "";
    result.cost = column_real(query);
    column_metrics(query, &result, arena);
    result.disturbed = column_integer(query);
    result.samples = (uint32_t)column_integer(query);
    result.registers = (uint32_t)column_integer(query);
    result.static_shared_bytes = (uint32_t)column_integer(query);
    result.local_bytes = (uint32_t)column_integer(query);
    result.occupancy = column_real(query);
    result.execution = column_key(query);
    return result;
}

void bind_launch(struct query *query, const struct launch *launch)
{
    const int64_t *block = launch->block, *grid = launch->grid, *cluster = launch->cluster;
    bind_json(query, json_pack(LAUNCH_FORMAT, "block", block[0], block[1], block[2], "grid", grid[0], grid[1],
                               grid[2], "cluster", cluster[0], cluster[1], cluster[2], "shared",
                               launch->shared_bytes, "cooperative", launch->cooperative));
}

struct launch column_launch(struct query *query)
{
    json_int_t n[11] = {0};
    if (column_skip_null(query))
        return (struct launch){0};
    json_t *json = column_json(query);
    if (json_unpack(json, LAUNCH_FORMAT, "block", &n[0], &n[1], &n[2], "grid", &n[3], &n[4], &n[5], "cluster",
                    &n[6], &n[7], &n[8], "shared", &n[9], "cooperative", &n[10]) != 0)
        db_note_damage(query->store);
    json_decref(json);
    return (struct launch){{n[0], n[1], n[2]}, {n[3], n[4], n[5]}, {n[6], n[7], n[8]}, n[9], n[10]};
}
