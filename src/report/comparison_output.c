/* A comparison, for a terminal and as JSON. */
#include "report/comparison.h"
#include "report/records.h"

static const char *const compared_names[COMPARED_COUNT] = {"winner", "baseline"};
static const char *const resource_keys[RESOURCE_COUNT] = {"bandwidth", "arithmetic", "sms", "clock"};

/* The winner may only be tied with the fastest variant, so another GPU's winner can seem a little faster. */
static double loss_of(const struct side *side, const struct trial *other_winner)
{
    return MAX(0, trial_cost(other_winner) / trial_cost(side->trials[COMPARED_WINNER]) - 1);
}

/* A time from the search cannot be compared with one under steady load. */
static bool has_loss(const struct side *side, const struct trial *other_winner)
{
    return other_winner && other_winner->result.outcome == OUTCOME_OK &&
           trial_is_steady(other_winner) == trial_is_steady(side->trials[COMPARED_WINNER]);
}

/* The mode of all the runs that have one. Null if they differ, or if other tuners measured them all. */
static const char *common_mode(const struct comparison *comparison,
                               const char *(*name_of)(const struct run *))
{
    const char *common = NULL;
    for (size_t i = 0; i < comparison->count; i++) {
        const char *own = name_of(comparison->sides[i].run);
        if (own && common && !text_equal(own, common))
            return NULL;
        if (own)
            common = own;
    }
    return common;
}

static const char *title_of(const struct comparison *comparison, struct arena *arena)
{
    const struct task *task = &comparison->sides->run->task;
    const char *problem = task_problem_text(task, arena);
    const bool shares_mode = common_mode(comparison, records_mode) != NULL;
    if (!comparison->split_by_mode && (!shares_mode || task->mode.timing == TIMING_BURST))
        return arena_printf(arena, "%s %s", task->space, problem);
    return arena_printf(arena, "%s%s%s, %s", task->space, problem[0] ? " " : "", problem,
                        mode_text(task->mode));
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

static const char *describe_other_winner(const struct side *side, const struct trial *other_winner,
                                         struct arena *arena)
{
    if (!other_winner)
        return "was not tried";
    if (other_winner->result.outcome != OUTCOME_OK)
        return arena_printf(arena, "fails (%s)", outcome_name(other_winner->result.outcome));
    if (other_winner == side->trials[COMPARED_WINNER])
        return "is the same variant";
    if (!has_loss(side, other_winner))
        return "was no finalist, so it did not run under steady load";
    if (side->run->trials.rank_by_energy)
        return arena_printf(arena, "takes %.1f%% more energy (%.4g mJ)", 100 * loss_of(side, other_winner),
                            trial_energy_nj(other_winner) / 1e6);
    return arena_printf(arena, "loses %.1f%% (%s)", 100 * loss_of(side, other_winner),
                        format_duration(trial_time_ns(other_winner)).text);
}

/* One GPU's winner, and how it does on each of the others. */
static void print_winner(const struct comparison *comparison, size_t index, const struct style *style,
                         struct arena *arena, struct buf *out)
{
    const struct side *home = &comparison->sides[index];
    const char *settings =
        values_format(arena, &home->run->trials.parameter_names, home->trials[COMPARED_WINNER]->values, " ");
    buf_puts(out, "\n");
    style_paragraph(style, out, style->bold, "Winner    ",
                    arena_printf(arena, "on %s: %s", home->run->task.target.name, settings));
    for (const struct side *side = comparison->sides; side < comparison->sides + comparison->count; side++)
        if (side != home)
            style_paragraph(style, out, "", "          ",
                            arena_printf(arena, "on %s it %s", side->run->task.target.name,
                                         describe_other_winner(side, side->winners[index], arena)));
}

static void print_comparison(const struct comparison *comparison, const struct style *style,
                             struct arena *arena, struct buf *out)
{
    const struct side *sides = comparison->sides, *end = sides + comparison->count;
    style_paragraph(style, out, "", "", title_of(comparison, arena));
    buf_puts(out, "\n");
    print_table(comparison, style, out);
    buf_puts(out, "\n");
    for (const struct side *side = sides + 1; side < end; side++)
        for (enum compared which = 0; which < COMPARED_COUNT; which++)
            if (side->verdicts[which])
                style_paragraph(style, out, style->bold,
                                which == COMPARED_WINNER ? "Tuned     " : "Baseline  ",
                                side->verdicts[which]);
    for (size_t i = 0; i < comparison->count; i++)
        print_winner(comparison, i, style, arena, out);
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

static json_t *other_winners_json(const struct comparison *comparison, const struct side *side)
{
    json_t *others = json_array();
    for (size_t i = 0; i < comparison->count; i++) {
        if (&comparison->sides[i] == side)
            continue;
        const struct trial *trial = side->winners[i];
        json_array_append_new(others,
                              json_pack("{s:o, s:o, s:o?}", "gpu",
                                        json_text(comparison->sides[i].run->task.target.name), "variant",
                                        records_variant(&side->run->trials, trial), "loss",
                                        has_loss(side, trial) ? json_real(loss_of(side, trial)) : NULL));
    }
    return others;
}

static json_t *side_json(const struct comparison *comparison, const struct side *side)
{
    json_t *ratios = json_object(), *sources = json_object(), *verdicts = json_object();
    for (enum compared which = 0; which < COMPARED_COUNT; which++) {
        json_object_set_new(ratios, compared_names[which], positive_or_null(side->speeds[which]));
        json_object_set_new(verdicts, compared_names[which],
                            side->verdicts[which] ? json_text(side->verdicts[which]) : json_null());
    }
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        json_object_set_new(ratios, resource_keys[resource], positive_or_null(side->ratios[resource]));
        json_object_set_new(sources, resource_keys[resource],
                            side->sources[resource] ? json_string(side->sources[resource]) : json_null());
    }
    return json_pack(
        "{s:o, s:b, s:o, s:o, s:o, s:o, s:o, s:o, s:s?, s:s?}", "device",
        records_device(&side->run->task.target), "imported", side->run->provenance.imported_from[0] != 0,
        "best", records_variant(&side->run->trials, side->trials[COMPARED_WINNER]), "baseline",
        records_variant(&side->run->trials, side->trials[COMPARED_BASELINE]), "ratios", ratios,
        "ratio_sources", sources, "verdicts", verdicts, "other_winners", other_winners_json(comparison, side),
        "l2", records_l2(side->run), "mode", records_mode(side->run));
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
        json_array_append_new(json, json_pack("{s:o, s:o, s:s?, s:s?, s:o, s:o}", "space",
                                              json_text(run->task.space), "problem",
                                              values_to_json(&run->task.problem_names, run->task.problem),
                                              "l2", common_mode(comparison, records_l2), "mode",
                                              common_mode(comparison, records_mode), "gpus", gpus, "warnings",
                                              texts_to_json(&comparison->warnings)));
    }
    return json;
}
