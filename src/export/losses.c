#include "export/losses.h"

static const char *variant_text(const struct gpu_dispatch *gpu, const struct standing *standing,
                                struct arena *arena)
{
    return values_format(arena, &gpu->standings.spec->scope.parameters, standing->values, " ");
}

static void print_variants(const struct gpu_dispatch *gpu, const struct style *style, struct buf *out)
{
    struct table table = {0};
    table_column(&table, "entry", true, 0);
    table_column(&table, "variant", false, 0);
    for (size_t i = 0; i < gpu->entries.count + gpu->fallbacks.count; i++) {
        const bool is_fallback = i >= gpu->entries.count;
        const struct standing *standing =
            is_fallback ? gpu->fallbacks.items[i - gpu->entries.count] : gpu->entries.items[i];
        table_cell(&table, "%s%zu", is_fallback ? "fallback " : "", dispatch_index(gpu, standing));
        table_cell(&table, "%s", variant_text(gpu, standing, &table.arena));
    }
    table_print(&table, style, 0, out);
}

static void print_shapes(const struct gpu_dispatch *gpu, const struct style *style, struct buf *out)
{
    struct table table = {0};
    table_column(&table, "shape", false, 0);
    table_column(&table, "weight", true, 1);
    table_column(&table, "entry", true, 0);
    table_column(&table, "time", true, 2);
    table_column(&table, "loss", true, 0);
    for (size_t i = 0; i < gpu->standings.shape_count; i++) {
        const struct shape_standing *shape = &gpu->standings.shapes[i];
        const struct served *served = &gpu->served[i];
        table_cell(&table, "%s", task_problem_text(&shape->run->task, &table.arena));
        table_cell(&table, "%.10g", shape->weight);
        if (served->by)
            table_cell(&table, "%s%zu", served->is_fallback ? "fallback " : "",
                       dispatch_index(gpu, served->by));
        else
            table_cell(&table, "none");
        table_cell(&table, "%s",
                   served->showing ? format_duration(trial_common_time_ns(served->showing->trial)).text
                                   : "-");
        table_cell(&table, served->showing ? "%.1f%%" : "not timed",
                   served->showing ? 100 * served->showing->loss : 0);
    }
    table_print(&table, style, 0, out);
}

static void print_counts(const struct gpu_dispatch *gpu, const struct style *style, struct buf *out)
{
    struct table table = {0};
    bool has_untimed = false;
    for (size_t i = 0; i < gpu->by_count_count; i++)
        has_untimed |= gpu->by_count[i].untimed > 0;
    table_column(&table, "entries", true, 0);
    table_column(&table, "weighted loss", true, 0);
    table_column(&table, "worst loss", true, 0);
    if (has_untimed)
        table_column(&table, "shapes not timed", true, 0);
    for (size_t i = 0; i < gpu->by_count_count; i++) {
        table_cell(&table, "%zu", i + 1);
        table_cell(&table, "%.1f%%", 100 * gpu->by_count[i].mean);
        table_cell(&table, "%.1f%%", 100 * gpu->by_count[i].worst);
        if (has_untimed)
            table_cell(&table, "%zu", gpu->by_count[i].untimed);
    }
    table_print(&table, style, gpu->entries.count, out);
}

void losses_print(const struct dispatch *dispatch, const struct style *style, struct buf *out)
{
    for (size_t i = 0; i < dispatch->count; i++) {
        const struct gpu_dispatch *gpu = &dispatch->gpus[i];
        struct arena arena = {0};
        const size_t count = gpu->entries.count, shapes = gpu->standings.shape_count;
        buf_puts(out, gpu == dispatch->gpus ? "" : "\n");
        style_paragraph(
            style, out, style->bold, "",
            arena_printf(
                &arena, "%s: %zu %s for %zu shape%s, with a weighted loss of %.1f%% against the best at each",
                gpu->standings.shapes->run->task.target.name, count, count == 1 ? "entry" : "entries", shapes,
                plural(shapes), 100 * gpu->loss.mean));
        buf_puts(out, "\n");
        print_variants(gpu, style, out);
        buf_puts(out, "\n");
        print_shapes(gpu, style, out);
        buf_puts(out, "\n");
        print_counts(gpu, style, out);
        arena_free(&arena);
    }
}

static json_t *variants_json(const struct gpu_dispatch *gpu, struct lineup lineup)
{
    json_t *array = json_array();
    for (size_t i = 0; i < lineup.count; i++)
        json_array_append_new(
            array,
            json_pack("{s:I, s:o}", "index", (json_int_t)dispatch_index(gpu, lineup.items[i]), "parameters",
                      values_to_json(&gpu->standings.spec->scope.parameters, lineup.items[i]->values)));
    return array;
}

static json_t *shapes_json(const struct gpu_dispatch *gpu)
{
    json_t *array = json_array();
    for (size_t i = 0; i < gpu->standings.shape_count; i++) {
        const struct task *task = &gpu->standings.shapes[i].run->task;
        const struct served *served = &gpu->served[i];
        json_array_append_new(
            array, json_pack("{s:o, s:f, s:o?, s:o?}", "problem",
                             values_to_json(&task->problem_names, task->problem), "weight",
                             gpu->standings.shapes[i].weight, "index",
                             served->by ? json_integer((json_int_t)dispatch_index(gpu, served->by)) : NULL,
                             "loss", served->showing ? json_real(served->showing->loss) : NULL));
    }
    return array;
}

static json_t *summary_json(struct loss_summary loss)
{
    return json_pack("{s:f, s:f, s:I}", "weighted_loss", loss.mean, "worst_loss", loss.worst, "untimed",
                     (json_int_t)loss.untimed);
}

json_t *losses_json(const struct dispatch *dispatch)
{
    json_t *array = json_array();
    for (size_t k = 0; k < dispatch->count; k++) {
        const struct gpu_dispatch *gpu = &dispatch->gpus[k];
        json_t *by_count = json_array(), *json = summary_json(gpu->loss);
        for (size_t i = 0; i < gpu->by_count_count; i++)
            json_array_append_new(by_count, summary_json(gpu->by_count[i]));
        json_object_update_new(json, json_pack("{s:o, s:o, s:o, s:o, s:o}", "gpu",
                                               json_text(gpu->standings.shapes->run->task.target.name),
                                               "entries", variants_json(gpu, gpu->entries), "fallbacks",
                                               variants_json(gpu, gpu->fallbacks), "shapes", shapes_json(gpu),
                                               "by_count", by_count));
        json_array_append_new(array, json);
    }
    return array;
}
