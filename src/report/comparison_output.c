/* A comparison, for a terminal and as JSON. */
#include "report/comparison.h"
#include "report/records.h"
#include "report/summary.h"

static const char *const compared_names[COMPARED_COUNT] = {"winner", "baseline"};
static const char *const resource_keys[RESOURCE_COUNT] = {"bandwidth", "arithmetic", "sms", "clock"};

/* The winner is within a tie of the fastest, so a visitor can seem a little faster. */
static double loss_of(const struct side *side, const struct trial *visitor)
{
    return MAX(0, trial_time_ns(visitor) / trial_time_ns(side->trials[COMPARED_WINNER]) - 1);
}

static void print_table(const struct comparison *comparison, const struct style *style, struct buf *out)
{
    struct table table = {0};
    table_column(&table, "GPU", false, 0);
    for (enum compared which = 0; which < COMPARED_COUNT; which++) {
        table_column(&table, compared_names[which], true, which == COMPARED_BASELINE ? 2 : 0);
        table_column(&table, "speed", true, which == COMPARED_BASELINE);
    }
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        table_column(&table, resource_names[resource], true, (int)resource + 3);
    for (const struct side *side = comparison->sides; side < comparison->sides + comparison->count; side++) {
        table_cell(&table, "%s%s", side->run->task.target.name,
                   side->run->provenance.imported_from[0] ? " (imported)" : "");
        for (enum compared which = 0; which < COMPARED_COUNT; which++) {
            table_cell(&table, "%s",
                       side->trials[which] ? format_duration(trial_time_ns(side->trials[which])).text : "-");
            table_cell(&table, side->speeds[which] > 0 ? "%.2fx" : "-", side->speeds[which]);
        }
        for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
            table_cell(&table, side->ratios[resource] > 0 ? "%.2fx" : "-", side->ratios[resource]);
    }
    table_print(&table, style, 0, out);
}

static const char *describe_visit(const struct side *side, const struct trial *visitor, struct arena *arena)
{
    if (!visitor)
        return "was not tried";
    if (visitor->result.outcome != OUTCOME_OK)
        return arena_printf(arena, "fails (%s)", outcome_name(visitor->result.outcome));
    if (visitor == side->trials[COMPARED_WINNER])
        return "is the same variant";
    return arena_printf(arena, "loses %.1f%% (%s)", 100 * loss_of(side, visitor),
                        format_duration(trial_time_ns(visitor)).text);
}

static void print_comparison(const struct comparison *comparison, const struct style *style,
                             struct arena *arena, struct buf *out)
{
    const struct side *sides = comparison->sides, *end = sides + comparison->count;
    style_paragraph(
        style, out, "", "",
        arena_printf(arena, "%s %s", sides->run->task.space, task_problem_text(&sides->run->task, arena)));
    buf_puts(out, "\n");
    print_table(comparison, style, out);
    buf_puts(out, "\n");
    for (const struct side *side = sides + 1; side < end; side++)
        for (enum compared which = 0; which < COMPARED_COUNT; which++)
            if (side->verdicts[which])
                style_paragraph(style, out, style->bold,
                                which == COMPARED_WINNER ? "Tuned     " : "Baseline  ",
                                side->verdicts[which]);
    for (const struct side *side = sides; side < end; side++) {
        buf_puts(out, "\n");
        style_paragraph(style, out, style->bold, "Winner    ",
                        arena_printf(arena, "on %s: %s", side->run->task.target.name,
                                     values_format(arena, &side->run->trials.parameter_names,
                                                   side->trials[COMPARED_WINNER]->values, " ")));
        for (const struct side *host = sides; host < end; host++)
            if (host != side)
                style_paragraph(style, out, "", "          ",
                                arena_printf(arena, "on %s it %s", host->run->task.target.name,
                                             describe_visit(host, host->visitors[side - sides], arena)));
    }
    for (size_t i = 0; i < comparison->warnings.count; i++)
        style_paragraph(style, out, style->caution, "warning: ", comparison->warnings.items[i]);
}

void comparisons_print(struct comparisons comparisons, const struct style *style, struct buf *out)
{
    struct arena arena = {0};
    for (size_t i = 0; i < comparisons.count; i++) {
        buf_puts(out, i ? "\n" : "");
        print_comparison(&comparisons.items[i], style, &arena, out);
    }
    arena_free(&arena);
}

static json_t *side_json(const struct comparison *comparison, const struct side *side)
{
    json_t *ratios = json_object(), *bases = json_object(), *verdicts = json_object(), *others = json_array();
    for (enum compared which = 0; which < COMPARED_COUNT; which++) {
        json_object_set_new(ratios, compared_names[which], positive_or_null(side->speeds[which]));
        json_object_set_new(verdicts, compared_names[which],
                            side->verdicts[which] ? json_text(side->verdicts[which]) : json_null());
    }
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        json_object_set_new(ratios, resource_keys[resource], positive_or_null(side->ratios[resource]));
        json_object_set_new(bases, resource_keys[resource],
                            side->bases[resource] ? json_string(side->bases[resource]) : json_null());
    }
    for (size_t i = 0; i < comparison->count; i++) {
        const struct trial *visitor = side->visitors[i];
        if (&comparison->sides[i] != side)
            json_array_append_new(
                others,
                json_pack("{s:o, s:o, s:o?}", "gpu", json_text(comparison->sides[i].run->task.target.name),
                          "variant", records_variant(&side->run->trials, visitor), "loss",
                          visitor && visitor->result.outcome == OUTCOME_OK ? json_real(loss_of(side, visitor))
                                                                           : NULL));
    }
    return json_pack("{s:o, s:b, s:o, s:o, s:o, s:o, s:o, s:o}", "device",
                     records_device(&side->run->task.target), "imported",
                     side->run->provenance.imported_from[0] != 0, "best",
                     records_variant(&side->run->trials, side->trials[COMPARED_WINNER]), "baseline",
                     records_variant(&side->run->trials, side->trials[COMPARED_BASELINE]), "ratios", ratios,
                     "ratio_sources", bases, "verdicts", verdicts, "other_winners", others);
}

json_t *comparisons_json(struct comparisons comparisons)
{
    json_t *json = json_array();
    for (size_t i = 0; i < comparisons.count; i++) {
        const struct comparison *comparison = &comparisons.items[i];
        const struct run *run = comparison->sides->run;
        json_t *gpus = json_array();
        for (size_t k = 0; k < comparison->count; k++)
            json_array_append_new(gpus, side_json(comparison, &comparison->sides[k]));
        json_array_append_new(
            json, json_pack("{s:o, s:o, s:o, s:o}", "space", json_text(run->task.space), "problem",
                            values_to_json(&run->task.problem_names, run->task.problem), "gpus", gpus,
                            "warnings", texts_to_json(&comparison->warnings)));
    }
    return json;
}
