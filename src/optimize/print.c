#include "optimize/print.h"

#include "optimize/verdict.h"
#include "report/records.h"
#include "store/ranking.h"

#include <string.h>

enum { SHOWN_KERNELS = 10 };

struct outcome_of_run {
    const struct spec *spec;
    const struct trials *trials;
    const struct trial *before, *after; /* null if nothing is known of the baseline's time */
    struct arena arena;
};

static struct outcome_of_run outcome_of(const struct optimized *optimized)
{
    struct outcome_of_run outcome = {optimized->spec, .trials = &optimized->run->trials};
    const struct ranking ranking = ranking_of(outcome.trials, &outcome.arena);
    if (ranking.speedup > 0) {
        outcome.before = ranking.baseline;
        outcome.after = ranking.best;
    }
    return outcome;
}

static bool is_changed(const struct outcome_of_run *outcome, const struct trial *trial, size_t parameter)
{
    return !value_equal(trial->values[parameter], outcome->before->values[parameter]);
}

static bool has_passed_changed(const struct outcome_of_run *outcome, size_t parameter,
                               const struct value *value)
{
    for (const struct trial *trial = outcome->trials->items;
         trial < outcome->trials->items + outcome->trials->count; trial++)
        if (trial->result.outcome == OUTCOME_OK && is_changed(outcome, trial, parameter) &&
            (!value || value_equal(*value, trial->values[parameter])))
            return true;
    return false;
}

/* Whether each of the trial's other changes has passed elsewhere. */
static bool is_to_blame(const struct outcome_of_run *outcome, const struct trial *trial, size_t parameter)
{
    for (size_t i = 0; i < outcome->trials->parameter_names.count; i++)
        if (i != parameter && is_changed(outcome, trial, i) &&
            !has_passed_changed(outcome, i, &trial->values[i]))
            return false;
    return is_changed(outcome, trial, parameter);
}

static const char *finding_of(struct outcome_of_run *outcome, size_t parameter)
{
    static const char *const rejections[] = {DOES_LESS_WORK, CHANGES_THE_ANSWER, CANNOT_BE_CHECKED};
    const char *finding = outcome->spec->parameters[parameter].chosen.count > 1 ? "not tried" : "off";
    if (is_changed(outcome, outcome->after, parameter))
        return "changed";
    if (has_passed_changed(outcome, parameter, NULL))
        return "no gain";
    for (const struct trial *trial = outcome->trials->items;
         trial < outcome->trials->items + outcome->trials->count; trial++) {
        if (!is_to_blame(outcome, trial, parameter))
            continue;
        for (size_t i = 0; i < COUNT_OF(rejections); i++)
            if (strstr(trial->result.reason, arena_printf(&outcome->arena, " %s:", rejections[i])))
                return rejections[i];
        finding = "fails at other values";
    }
    return finding;
}

static const char *place_of(struct outcome_of_run *outcome, size_t parameter)
{
    const struct spec *spec = outcome->spec;
    for (size_t i = 0; i < spec->constant_count; i++)
        if (spec->constants[i].parameter == parameter)
            return arena_printf(&outcome->arena, "%s:%u",
                                bundle_locate(&spec->bundle, spec->constants[i].file),
                                spec->constants[i].site.line);
    return NULL;
}

struct kernel_row {
    const char *name, *reason;
    double before_ns, after_ns, share;
    struct texts changes;
};

static struct kernel_row kernel_row_of(struct outcome_of_run *outcome, size_t index)
{
    const struct kernel_times times = outcome->before->result.kernels;
    const struct texts *names = &outcome->trials->parameter_names;
    struct kernel_row row = {times.items[index].name, .before_ns = times.items[index].time_ns};
    bool has_constant = false;
    double total_ns = 0;
    for (size_t i = 0; i < times.count; i++)
        total_ns += times.items[i].time_ns;
    row.share = row.before_ns / total_ns;
    row.after_ns = kernel_times_find(outcome->after->result.kernels, row.name);
    for (size_t i = 0; i < names->count; i++) {
        const struct parameter *parameter = &outcome->spec->parameters[i];
        if (!parameter_may_affect(parameter, row.name))
            continue;
        has_constant |= parameter->is_constant;
        if (is_changed(outcome, outcome->after, i))
            texts_add(&row.changes, &outcome->arena,
                      values_format_changes(names, outcome->after->values, outcome->before->values,
                                            UINT64_C(1) << i, &outcome->arena));
    }
    if (!row.changes.count)
        row.reason =
            has_constant ? "no value that was tried passed and was faster" : "no constant was found for it";
    return row;
}

static void print_kernels(struct outcome_of_run *outcome, const struct style *style, struct buf *out)
{
    struct table table = {0};
    table_column(&table, "kernel", false, 0);
    table_column(&table, "share", true, 1);
    table_column(&table, "before", true, 0);
    table_column(&table, "after", true, 0);
    table_column(&table, "", false, 2);
    for (size_t i = 0; i < MIN(outcome->before->result.kernels.count, SHOWN_KERNELS); i++) {
        const struct kernel_row row = kernel_row_of(outcome, i);
        table_cell(&table, "%s", row.name);
        table_cell(&table, "%.0f%%", 100 * row.share);
        table_cell(&table, "%s", format_duration(row.before_ns).text);
        table_cell(&table, "%s", format_duration(row.after_ns).text);
        table_cell(&table, "%s", row.reason ? row.reason : texts_join(&row.changes, &outcome->arena, " "));
    }
    buf_puts(out, "\n");
    table_print(&table, style, 0, out);
}

static void print_parameters(struct outcome_of_run *outcome, const struct style *style, struct buf *out)
{
    struct table table = {0};
    struct arena *arena = &outcome->arena;
    table_column(&table, "parameter", false, 0);
    table_column(&table, "at", false, 1);
    table_column(&table, "was", true, 0);
    table_column(&table, "", false, 0);
    for (size_t i = 0; i < outcome->trials->parameter_names.count; i++) {
        const char *place = place_of(outcome, i);
        table_cell(&table, "%s", outcome->trials->parameter_names.items[i]);
        table_cell(&table, "%s", place ? place : "an option");
        table_cell(&table, "%s", value_format(arena, outcome->before->values[i]));
        if (is_changed(outcome, outcome->after, i))
            table_cell(&table, "becomes %s", value_format(arena, outcome->after->values[i]));
        else
            table_cell(&table, "stays: %s", finding_of(outcome, i));
    }
    buf_puts(out, "\n");
    table_print(&table, style, 0, out);
}

void optimized_print(const struct optimized *optimized, const struct style *style, struct buf *out)
{
    struct outcome_of_run outcome = outcome_of(optimized);
    if (outcome.before)
        print_kernels(&outcome, style, out);
    if (outcome.before && outcome.trials->parameter_names.count)
        print_parameters(&outcome, style, out);
    arena_free(&outcome.arena);
}

static json_t *text_or_null(const char *text)
{
    return text ? json_text(text) : json_null();
}

static json_t *kernels_json(struct outcome_of_run *outcome)
{
    json_t *kernels = json_array();
    for (size_t i = 0; outcome->before && i < outcome->before->result.kernels.count; i++) {
        const struct kernel_row row = kernel_row_of(outcome, i);
        json_array_append_new(kernels, json_pack("{s:o, s:f, s:f, s:f, s:o, s:o, s:o}", "name",
                                                 json_text(row.name), "share", row.share, "before_us",
                                                 row.before_ns / 1e3, "after_us", row.after_ns / 1e3,
                                                 "speedup", positive_or_null(row.before_ns / row.after_ns),
                                                 "changes", texts_to_json(&row.changes), "reason",
                                                 json_text(row.reason ? row.reason : "")));
    }
    return kernels;
}

static json_t *parameters_json(struct outcome_of_run *outcome)
{
    json_t *parameters = json_array();
    for (size_t i = 0; outcome->before && i < outcome->trials->parameter_names.count; i++)
        json_array_append_new(parameters, json_pack("{s:o, s:o, s:o, s:o, s:s}", "name",
                                                    json_text(outcome->trials->parameter_names.items[i]),
                                                    "place", text_or_null(place_of(outcome, i)), "before",
                                                    value_to_json(outcome->before->values[i]), "after",
                                                    value_to_json(outcome->after->values[i]), "finding",
                                                    finding_of(outcome, i)));
    return parameters;
}

static json_t *times_json(const struct outcome_of_run *outcome, bool of_wall)
{
    const struct trial *trials[] = {outcome->before, outcome->after};
    json_t *times = json_object();
    for (size_t i = 0; i < COUNT_OF(trials); i++) {
        double time_ns = 0;
        if (trials[i])
            time_ns = of_wall ? trials[i]->result.metrics[METRIC_WALL_NS] : trial_time_ns(trials[i]);
        json_object_set_new(times, i ? "after" : "before", positive_or_null(time_ns / 1e3));
    }
    return times;
}

/* Those of the winner's that no patch can hold. */
static const char *loose_options(struct outcome_of_run *outcome, const struct run *run)
{
    struct source_changes changes = {.options = ""};
    if (outcome->after)
        spec_changes(outcome->spec, &(struct bindings){outcome->after->values, .device = &run->task.target},
                     &outcome->arena, &changes, &(struct error){0});
    return changes.options;
}

json_t *optimized_json(const struct optimized *optimized)
{
    struct outcome_of_run outcome = outcome_of(optimized);
    json_t *json = records_runs(optimized->run, optimized->run->finished);
    json_object_update_new(
        json, json_pack("{s:o, s:o, s:o, s:o, s:o, s:b, s:o, s:o, s:o}", "kernels", kernels_json(&outcome),
                        "parameters", parameters_json(&outcome), "gpu_time_us", times_json(&outcome, false),
                        "wall_time_us", times_json(&outcome, true), "speedup",
                        positive_or_null(ranking_of(outcome.trials, &outcome.arena).speedup),
                        "output_matches", outcome.before != NULL, "patch", text_or_null(optimized->patch),
                        "reason", json_text(optimized->reason ? optimized->reason : ""), "space_file",
                        json_text(optimized->spec->path)));
    json_object_set_new(json, "nvcc_options", json_text(loose_options(&outcome, optimized->run)));
    arena_free(&outcome.arena);
    return json;
}
