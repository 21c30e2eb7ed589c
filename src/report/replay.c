#include "report/replay.h"

#include "report/records.h"
#include "store/ranking.h"

#include <inttypes.h>
#include <math.h>

static double share_of_optimum(const struct replay_report *report, const struct trial *trial)
{
    return trial_cost(&report->optimum) / trial_cost(trial);
}

static void print_improvements(const struct replay_report *report, const struct style *style, struct buf *out)
{
    const struct trials *trials = &report->trials;
    struct table table = {0};
    double best_cost = INFINITY;
    table_column(&table, "evaluation", true, 0);
    table_column(&table, "best so far", true, 0);
    table_column(&table, "of the optimum", true, 0);
    for (size_t i = 0; i < trials->count; i++) {
        if (trial_cost(&trials->items[i]) >= best_cost)
            continue;
        best_cost = trial_cost(&trials->items[i]);
        table_cell(&table, "%zu", i + 1);
        table_cell(&table, "%s", format_duration(trial_time_ns(&trials->items[i])).text);
        table_cell(&table, "%.1f%%", 100 * share_of_optimum(report, &trials->items[i]));
    }
    table_print(&table, style, 0, out);
    buf_puts(out, "\n");
}

static void print_variant(const struct trials *trials, const char *label, const struct trial *trial,
                          const struct style *style, struct buf *out)
{
    struct arena arena = {0};
    style_paragraph(style, out, style->bold, label,
                    arena_printf(&arena, "%s with %s", format_duration(trial_time_ns(trial)).text,
                                 values_format(&arena, &trials->parameter_names, trial->values, " ")));
    arena_free(&arena);
}

void replay_print(const struct replay_report *report, const struct style *style, struct buf *out)
{
    const struct trials *trials = &report->trials;
    struct arena arena = {0};
    struct ranking ranking = ranking_of(trials, &arena);
    if (ranking.count) {
        print_improvements(report, style, out);
        print_variant(trials, "Best      ", ranking.order[0], style, out);
        print_variant(trials, "Optimum   ", &report->optimum, style, out);
    }
    style_paragraph(
        style, out, style->bold, "Search    ",
        arena_printf(&arena, "%s, seed %" PRIu64 ": tried %zu of %" PRIu64 " recorded variants%s; %zu failed",
                     report->strategy, report->seed, trials->count, report->valid,
                     report->simulated_ns ? arena_printf(&arena, " in a simulated %s",
                                                         format_duration((double)report->simulated_ns).text)
                                          : "",
                     trials->count - ranking.count));
    arena_free(&arena);
}

json_t *replay_json(const struct replay_report *report)
{
    const struct trials *trials = &report->trials;
    struct arena arena = {0};
    struct ranking ranking = ranking_of(trials, &arena);
    const struct trial *best = ranking.count ? ranking.order[0] : NULL;
    arena_free(&arena);
    json_t *variants = records_variants(trials);
    for (size_t i = 0; report->simulated_ns && i < trials->count; i++)
        json_object_set_new(json_array_get(variants, i), "finished_s",
                            json_real((double)trials->items[i].found_ns / 1e9));
    return json_pack(
        "{s:s, s:I, s:I, s:o, s:o, s:o?, s:o, s:o}", "strategy", report->strategy, "seed",
        (json_int_t)report->seed, "valid", (json_int_t)report->valid, "best", records_variant(trials, best),
        "optimum", records_variant(trials, report->optimum.values ? &report->optimum : NULL),
        "fraction_of_optimum", best ? json_real(share_of_optimum(report, best)) : NULL, "simulated_s",
        positive_or_null((double)report->simulated_ns / 1e9), "variants", variants);
}
