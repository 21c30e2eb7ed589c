#include "report/summary.h"

#include "report/failures.h"
#include "rewrite/rewrite.h"
#include "store/ranking.h"

#include <inttypes.h>
#include <math.h>

struct summary {
    const struct run *run;
    struct ranking ranking;
    const struct style *style;
    struct arena arena;
    struct buf *out;
};

static void print_line(struct summary *summary, const char *label, const char *text)
{
    style_paragraph(summary->style, summary->out, summary->style->bold,
                    arena_printf(&summary->arena, "%-10s", label), text);
}

static const char *device_text(const struct run *run, struct arena *arena)
{
    const struct target *target = &run->task.target;
    if (target->cuda_version)
        return arena_printf(arena, "on %s (sm_%" PRId64 ")", target->name, target->arch);
    if (run->provenance.is_foreign)
        return arena_printf(arena, "on %s", target->name);
    return arena_printf(arena, "for %s", target->name); /* only compiled, with no GPU */
}

static void print_title(struct summary *summary, const char *conditions)
{
    const struct run *run = summary->run;
    struct arena *arena = &summary->arena;
    const char *problem = task_problem_text(&run->task, arena);
    const char *device = device_text(run, arena);
    buf_puts(summary->out, summary->style->bold);
    style_paragraph(summary->style, summary->out, "", "",
                    arena_printf(arena, "%s %s%s%s", run_space_text(run, arena), device,
                                 problem[0] ? ", " : "", problem));
    buf_printf(summary->out, "%s%s", summary->style->plain, summary->style->dim);
    style_paragraph(summary->style, summary->out, "", "", conditions);
    buf_puts(summary->out, summary->style->plain);
}

static bool has_limit(const struct run *run)
{
    return run->ceilings.bytes_per_ns > 0 || run->ceilings.flops_per_ns > 0;
}

/* Where every output is exact, a column of zeros would say nothing. */
static bool has_errors(const struct run *run)
{
    for (const struct trial *trial = run->trials.items; trial < run->trials.items + run->trials.count;
         trial++)
        if (trial->result.outcome == OUTCOME_OK && trial->result.metrics[METRIC_ERROR] > 0)
            return true;
    return false;
}

/* A bit for each parameter that is a rewrite. They are many, and mostly off, so they share one column. */
static uint64_t rewrite_bits(const struct trials *trials)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < trials->parameter_names.count; i++)
        bits |= (uint64_t)is_rewrite_parameter(trials->parameter_names.items[i]) << i;
    return bits;
}

static const char *rewrites_text(struct summary *summary, const struct trial *trial)
{
    const struct trials *trials = &summary->run->trials;
    const struct trial *baseline = summary->ranking.baseline ? summary->ranking.baseline : trials->items;
    return values_format_changes(&trials->parameter_names, trial->values, baseline->values,
                                 rewrite_bits(trials), &summary->arena);
}

static void add_columns(const struct run *run, struct table *table)
{
    table_column(table, "#", true, 0);
    table_column(table, "time", true, 0);
    if (run->task.mode.timing == TIMING_SUSTAINED) {
        table_column(table, "energy", true, run->task.mode.objective == OBJECTIVE_ENERGY ? 0 : 2);
        table_column(table, "W", true, 0);
        table_column(table, "MHz", true, 0);
    }
    if (run->task.work_bytes > 0)
        table_column(table, "GB/s", true, 2);
    if (run->task.work_flops > 0)
        table_column(table, "GFLOP/s", true, 2);
    if (has_limit(run))
        table_column(table, limit_unit(run) ? "of peak" : "of copy", true, 1);
    if (!run->provenance.is_foreign) {
        table_column(table, "regs", true, 3);
        table_column(table, "occup.", true, 4);
    }
    if (has_errors(run))
        table_column(table, "error", true, 3);
    for (size_t i = 0; i < run->trials.parameter_names.count; i++)
        if (!is_rewrite_parameter(run->trials.parameter_names.items[i]))
            table_column(table, run->trials.parameter_names.items[i], true, 0);
    if (rewrite_bits(&run->trials))
        table_column(table, "rewrites", false, 5);
    table_column(table, "", false, 0);
}

static const char *row_label(const struct ranking *ranking, size_t rank)
{
    if (ranking->order[rank]->is_baseline)
        return "baseline";
    bool is_tied = rank > 0 && rank <= ranking->tie_count;
    return is_tied ? "tie" : "";
}

static const char *energy_text(double energy_nj, struct arena *arena)
{
    if (energy_nj >= 1e9)
        return arena_printf(arena, "%.4g J", energy_nj / 1e9);
    return energy_nj >= 1e6 ? arena_printf(arena, "%.4g mJ", energy_nj / 1e6)
                            : arena_printf(arena, "%.4g uJ", energy_nj / 1e3);
}

/* Only the finalists ran under steady load. */
static void add_steady_cells(struct table *table, const struct trial *trial)
{
    const double energy_nj = trial_energy_nj(trial);
    const double clock_mhz = trial_is_steady(trial) ? trial->result.metrics[METRIC_CLOCK_MHZ] : 0;
    table_cell(table, "%s", energy_nj > 0 ? energy_text(energy_nj, &table->arena) : "-");
    table_cell(table, energy_nj > 0 ? "%.0f" : "-", trial->result.metrics[METRIC_WATTS]);
    table_cell(table, clock_mhz > 0 ? "%.0f" : "-", clock_mhz);
}

static void add_row(struct summary *summary, struct table *table, size_t rank)
{
    const struct run *run = summary->run;
    const struct trial *trial = summary->ranking.order[rank];
    table_cell(table, "%zu", rank + 1);
    table_cell(table, "%s", format_duration(trial_time_ns(trial)).text);
    if (run->task.mode.timing == TIMING_SUSTAINED)
        add_steady_cells(table, trial);
    if (run->task.work_bytes > 0)
        table_cell(table, "%.0f", run->task.work_bytes / trial_time_ns(trial));
    if (run->task.work_flops > 0)
        table_cell(table, "%.0f", run->task.work_flops / trial_time_ns(trial));
    if (has_limit(run))
        table_cell(table, "%.1f%%", 100 * fraction_of_limit(run, trial));
    if (!run->provenance.is_foreign) {
        table_cell(table, "%u", trial->result.registers);
        table_cell(table, "%.0f%%", 100 * trial->result.occupancy);
    }
    if (has_errors(run))
        table_cell(table, "%.2g", trial->result.metrics[METRIC_ERROR]);
    for (size_t i = 0; i < run->trials.parameter_names.count; i++)
        if (!is_rewrite_parameter(run->trials.parameter_names.items[i]))
            table_cell(table, "%s", value_format(&summary->arena, trial->values[i]));
    if (rewrite_bits(&run->trials))
        table_cell(table, "%s", rewrites_text(summary, trial));
    table_cell(table, "%s", row_label(&summary->ranking, rank));
}

static const char *changes_text(struct summary *summary, const struct trial *trial)
{
    const struct trials *trials = &summary->run->trials;
    const struct trial *baseline = summary->ranking.baseline;
    if (!trials->are_programs || !baseline) {
        struct texts parts = {0};
        for (size_t i = 0; i < trials->parameter_names.count; i++)
            if (!is_rewrite_parameter(trials->parameter_names.items[i]))
                texts_add(&parts, &summary->arena,
                          values_format(&summary->arena,
                                        &(struct texts){&trials->parameter_names.items[i], 1},
                                        &trial->values[i], ""));
        if (rewrites_text(summary, trial)[0])
            texts_add(&parts, &summary->arena, rewrites_text(summary, trial));
        return parts.count || !rewrite_bits(trials) ? texts_join(&parts, &summary->arena, " ")
                                                    : "no rewrites";
    }
    return trial == baseline ? "the program as it is written"
                             : values_format_changes(&trials->parameter_names, trial->values,
                                                     baseline->values, UINT64_MAX, &summary->arena);
}

/* A program has many parameters, and a variant changes few of them. */
static void add_program_columns(struct table *table)
{
    table_column(table, "#", true, 0);
    table_column(table, "kernels", true, 0);
    table_column(table, "wall", true, 1);
    table_column(table, "changes", false, 0);
    table_column(table, "", false, 0);
}

static void add_program_row(struct summary *summary, struct table *table, size_t rank)
{
    const struct trial *trial = summary->ranking.order[rank];
    table_cell(table, "%zu", rank + 1);
    table_cell(table, "%s", format_duration(trial_time_ns(trial)).text);
    table_cell(table, "%s", format_duration(trial->result.metrics[METRIC_WALL_NS]).text);
    table_cell(table, "%s", trial->is_baseline ? "none" : changes_text(summary, trial));
    table_cell(table, "%s", row_label(&summary->ranking, rank));
}

static void print_table(struct summary *summary, size_t top)
{
    struct table table = {0};
    const bool of_program = summary->run->trials.are_programs;
    if (of_program)
        add_program_columns(&table);
    else
        add_columns(summary->run, &table);
    /* Times from the search cannot be compared with those under steady load. */
    const bool is_steady = trial_is_steady(summary->ranking.order[0]);
    for (size_t rank = 0; rank < summary->ranking.count; rank++) {
        const struct trial *trial = summary->ranking.order[rank];
        if ((rank < top && trial_is_steady(trial) == is_steady) || trial->is_baseline)
            (of_program ? add_program_row : add_row)(summary, &table, rank);
    }
    buf_puts(summary->out, "\n");
    table_print(&table, summary->style, summary->ranking.best ? 1 : 0, summary->out);
    buf_puts(summary->out, "\n");
}

static const char *speedup_text(struct summary *summary)
{
    const struct ranking *ranking = &summary->ranking;
    if (only_baseline_passed(&summary->run->trials))
        return "unknown: only the baseline passed, so there is nothing to compare it with";
    if (ranking->best == ranking->baseline)
        return summary->run->task.mode.objective == OBJECTIVE_ENERGY
                   ? "none: no variant takes measurably less energy than the baseline"
                   : "none: no variant is measurably faster than the baseline";
    if (ranking->speedup > 0)
        return arena_printf(&summary->arena, "%.2fx %sover the baseline (%s to %s)", ranking->speedup,
                            summary->run->trials.are_programs ? "in kernel time " : "",
                            format_duration(trial_time_ns(ranking->baseline)).text,
                            format_duration(trial_time_ns(ranking->best)).text);
    if (!ranking->baseline)
        return "unknown: the baseline was not tried";
    return arena_printf(&summary->arena, "unknown: the baseline's outcome was %s",
                        outcome_name(ranking->baseline->result.outcome));
}

static void print_limits(struct summary *summary)
{
    const struct ceilings *ceilings = &summary->run->ceilings;
    struct texts parts = {0};
    if (ceilings->bytes_per_ns > 0)
        texts_add(&parts, &summary->arena,
                  arena_printf(&summary->arena, "a device copy of the same size moves %.0f GB/s",
                               ceilings->bytes_per_ns));
    if (ceilings->flops_per_ns > 0)
        texts_add(&parts, &summary->arena,
                  arena_printf(&summary->arena, "the %s is %.0f GFLOP/s", math_unit_peak_text(ceilings->unit),
                               ceilings->flops_per_ns));
    texts_add(&parts, &summary->arena,
              arena_printf(&summary->arena, "the timer's floor, an empty kernel, is %s",
                           format_duration(ceilings->floor_ns).text));
    print_line(summary, "Limits", texts_join(&parts, &summary->arena, "; "));
}

static void print_nvcc_times(struct summary *summary)
{
    struct nvcc_times times = summary->run->with_nvcc;
    if (times.baseline_ns > 0)
        print_line(summary, "With nvcc",
                   arena_printf(&summary->arena, "%.2fx over the baseline (%s to %s)",
                                times.baseline_ns / times.winner_ns, format_duration(times.baseline_ns).text,
                                format_duration(times.winner_ns).text));
    else if (times.winner_ns > 0)
        print_line(
            summary, "With nvcc",
            arena_printf(&summary->arena, "the winner takes %s", format_duration(times.winner_ns).text));
}

static void print_energy(struct summary *summary)
{
    const struct ranking *ranking = &summary->ranking;
    struct arena *arena = &summary->arena;
    const double ratio = ranking_energy_ratio(ranking);
    if (!trial_is_steady(ranking->best))
        return;
    if (trial_energy_nj(ranking->best) <= 0) {
        print_line(summary, "Energy", "unknown: NVML has no energy counter for this GPU");
        return;
    }
    const char *comparison = "";
    if (ratio > 0 && ranking->best != ranking->baseline)
        comparison = arena_printf(arena, ", %.0f%% %s than the baseline's %s", 100 * fabs(1 - 1 / ratio),
                                  ratio >= 1 ? "less" : "more",
                                  energy_text(trial_energy_nj(ranking->baseline), arena));
    print_line(summary, "Energy",
               arena_printf(arena, "%s for each launch%s", energy_text(trial_energy_nj(ranking->best), arena),
                            comparison));
}

static void print_verdict(struct summary *summary)
{
    const struct ranking *ranking = &summary->ranking;
    struct arena *arena = &summary->arena;
    const char *settings = changes_text(summary, ranking->best);
    print_line(summary, "Winner", settings[0] ? settings : "the only variant");
    if (summary->run->provenance.is_foreign)
        return;
    print_line(summary, "Speed-up", speedup_text(summary));
    print_energy(summary);
    print_nvcc_times(summary);
    if (ranking->tie_count)
        print_line(summary, "Ties",
                   arena_printf(arena, "%zu other variant%s tied with the winner%s", ranking->tie_count,
                                ranking->tie_count == 1 ? " is" : "s are",
                                summary->run->trials.are_programs ? ", which has the fewest changes" : ""));
    if (!summary->run->trials.are_programs)
        print_limits(summary);
}

static const char *no_winner_text(const struct run *run, struct arena *arena)
{
    if (run->finished)
        return "none: no variant passed";
    if (run->coverage.shard[0])
        return arena_printf(
            arena, "none yet: this is shard %s. Import every shard, then tune again to run the final round",
            run->coverage.shard);
    return "none yet: the run was interrupted, and tuning again finishes it";
}

/* As in "all 20 variants" or "8 of 20 variants". */
static const char *coverage_text(const struct run *run, struct arena *arena)
{
    size_t tried = run->trials.count;
    if (tried == run->coverage.valid)
        return arena_printf(arena, tried == 1 ? "the only variant" : "all %zu variants", tried);
    if (!run->coverage.valid)
        return arena_printf(arena, "%zu variants", tried);
    return arena_printf(arena, "%zu of %" PRIu64 " variants", tried, run->coverage.valid);
}

static void print_search(struct summary *summary)
{
    const struct run *run = summary->run;
    struct arena *arena = &summary->arena;
    const char *coverage = coverage_text(run, arena);
    size_t passed = summary->ranking.count;
    if (run->provenance.is_foreign) {
        print_line(summary, "Search",
                   arena_printf(arena, "the other tuner recorded %s; %zu ran", coverage, passed));
        return;
    }
    const char *verb = passed ? arena_printf(arena, "matched %s", run->method.reference) : "passed";
    print_line(summary, "Search",
               arena_printf(arena, "%s: tried %s; %zu %s", run->method.strategy, coverage, passed, verb));
}

static void print_check(struct summary *summary)
{
    const struct run *run = summary->run;
    if (run_has_weak_check(run))
        print_line(summary, "Check", WEAK_CHECK_NOTE);
    else if (summary->ranking.best && !run->provenance.is_foreign)
        print_line(summary, "Check",
                   arena_printf(&summary->arena, "the leaders passed on: %s",
                                texts_join(&run->method.checked_on, &summary->arena, ", ")));
}

static double seconds(uint64_t ns)
{
    return 1e-9 * (double)ns;
}

static void print_time(struct summary *summary)
{
    const struct effort *effort = &summary->run->effort;
    const uint64_t *spent = effort->phase_ns;
    bool saved_work = MIN(effort->compiled, effort->measured) < summary->ranking.count;
    print_line(
        summary, "Time",
        arena_printf(&summary->arena,
                     "%.2f s: start-up %.2f, reference %.2f, waiting for compilers %.2f, measuring %.2f, "
                     "final round %.2f. Compiled %" PRIu64 ", measured %" PRIu64 "%s",
                     seconds(effort->wall_ns), seconds(spent[PHASE_START]), seconds(spent[PHASE_REFERENCE]),
                     seconds(spent[PHASE_COMPILING]), seconds(spent[PHASE_MEASURING]),
                     seconds(spent[PHASE_FINAL]), effort->compiled, effort->measured,
                     saved_work ? " (identical variants count once, and cached work not at all)" : ""));
}

/* Prints the failures and warnings, and frees the summary. */
static void finish(struct summary *summary)
{
    failures_print(summary->run, summary->style, summary->out);
    for (size_t i = 0; i < summary->run->warnings.count; i++) {
        buf_puts(summary->out, i ? "" : "\n");
        style_paragraph(summary->style, summary->out, summary->style->caution,
                        "warning: ", summary->run->warnings.items[i]);
    }
    arena_free(&summary->arena);
}

const char *summary_conditions(const struct run *run, bool stored, struct arena *arena)
{
    struct texts parts = {0};
    if (run->provenance.imported_from[0])
        texts_add(&parts, arena, arena_printf(arena, "imported from %s", run->provenance.imported_from));
    if (run->provenance.is_foreign) {
        texts_add(&parts, arena, "another tuner measured it, and gputune checked nothing");
        return texts_join(&parts, arena, "; ");
    }
    if (stored)
        texts_add(&parts, arena, arena_printf(arena, "recorded %s", run->provenance.started));
    if (!run->trials.are_programs)
        texts_add(&parts, arena, mode_text(run->task.mode));
    texts_add(&parts, arena, run->method.compiler);
    if (run->task.target.driver[0])
        texts_add(&parts, arena, arena_printf(arena, "driver %s", run->task.target.driver));
    if (run_has_weak_check(run))
        texts_add(&parts, arena, "weaker check");
    return texts_join(&parts, arena, "; ");
}

void summary_print(const struct run *run, size_t top, bool stored, const struct style *style, struct buf *out)
{
    struct summary summary = {.run = run, .style = style, .out = out};
    summary.ranking = ranking_of(&run->trials, &summary.arena);
    print_title(&summary, summary_conditions(run, stored, &summary.arena));
    if (summary.ranking.count)
        print_table(&summary, top);
    else
        buf_puts(out, "\n");
    if (summary.ranking.best)
        print_verdict(&summary);
    else
        print_line(&summary, "Winner", no_winner_text(run, &summary.arena));
    print_search(&summary);
    print_check(&summary);
    if (run->finished && !run->provenance.is_foreign)
        print_time(&summary);
    finish(&summary);
}

static const char *space_text(const struct coverage *coverage, struct arena *arena)
{
    if (coverage->valid)
        return arena_printf(arena, "%" PRIu64 " of %" PRIu64 " points meet the constraints", coverage->valid,
                            coverage->total);
    return arena_printf(arena, "%" PRIu64 " points; too many to count those that meet the constraints",
                        coverage->total);
}

void summary_print_check(const struct run *run, const struct style *style, struct buf *out)
{
    struct summary summary = {.run = run, .style = style, .out = out};
    struct arena *arena = &summary.arena;
    summary.ranking = ranking_of(&run->trials, arena);
    print_title(&summary, run->method.compiler);
    buf_puts(out, "\n");
    print_line(&summary, "Space", space_text(&run->coverage, arena));
    print_line(&summary, "Variants",
               arena_printf(arena, "checked %s; %zu compile and fit the GPU", coverage_text(run, arena),
                            summary.ranking.count));
    uint64_t compiled = run->effort.compiled;
    const char *why_so_few =
        compiled < summary.ranking.count
            ? " (variants with the same code share a cubin, and cached cubins are reused)"
            : "";
    print_line(&summary, "Time",
               arena_printf(arena, "%.2f s for %" PRIu64 " compilation%s%s", seconds(run->effort.wall_ns),
                            compiled, plural(compiled), why_so_few));
    finish(&summary);
}
