#include "report/summary.h"

#include "report/failures.h"
#include "store/ranking.h"

#include <inttypes.h>

struct page {
    const struct run *run;
    struct ranking ranking;
    const struct style *style;
    struct arena arena;
    struct buf *out;
};

static void print_line(struct page *page, const char *label, const char *text)
{
    style_paragraph(page->style, page->out, page->style->bold, arena_printf(&page->arena, "%-10s", label),
                    text);
}

static void print_title(struct page *page, const char *conditions)
{
    const struct run *run = page->run;
    struct arena *arena = &page->arena;
    const char *problem = task_problem_text(&run->task, arena);
    const char *device =
        run->task.target.cuda_version
            ? arena_printf(arena, "on %s (sm_%" PRId64 ")", run->task.target.name, run->task.target.arch)
            : arena_printf(arena, "%s %s", run->provenance.is_foreign ? "on" : "for", run->task.target.name);
    buf_puts(page->out, page->style->bold);
    style_paragraph(
        page->style, page->out, "", "",
        arena_printf(arena, "%s %s%s%s", run->task.space, device, problem[0] ? ", " : "", problem));
    buf_printf(page->out, "%s%s", page->style->plain, page->style->dim);
    style_paragraph(page->style, page->out, "", "", conditions);
    buf_puts(page->out, page->style->plain);
}

static const char *limit_name(const struct run *run)
{
    const struct ceilings *ceilings = &run->ceilings;
    return run->task.work_flops * ceilings->bytes_per_ns > run->task.work_bytes * ceilings->flops_per_ns ||
                   ceilings->bytes_per_ns <= 0
               ? "peak"
               : "copy";
}

static bool has_limit(const struct run *run)
{
    return run->ceilings.bytes_per_ns > 0 || run->ceilings.flops_per_ns > 0;
}

static void add_columns(const struct run *run, struct table *table)
{
    table_column(table, "#", true, 0);
    table_column(table, "time", true, 0);
    if (run->task.work_bytes > 0)
        table_column(table, "GB/s", true, 2);
    if (run->task.work_flops > 0)
        table_column(table, "GFLOP/s", true, 2);
    if (has_limit(run))
        table_column(table, arena_printf(&table->arena, "of %s", limit_name(run)), true, 1);
    if (!run->provenance.is_foreign) {
        table_column(table, "regs", true, 3);
        table_column(table, "occup.", true, 4);
    }
    for (size_t i = 0; i < run->trials.parameter_names.count; i++)
        table_column(table, run->trials.parameter_names.items[i], true, 0);
    table_column(table, "", false, 0);
}

static void add_row(struct page *page, struct table *table, size_t rank)
{
    const struct run *run = page->run;
    const struct trial *trial = page->ranking.order[rank];
    bool tied = rank && rank <= page->ranking.tie_count;
    table_cell(table, "%zu", rank + 1);
    table_cell(table, "%s", format_duration(trial_time_ns(trial)).text);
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
    for (size_t i = 0; i < run->trials.parameter_names.count; i++)
        table_cell(table, "%s", value_format(&page->arena, trial->values[i]));
    table_cell(table, "%s", trial->is_baseline ? "baseline" : tied ? "tie" : "");
}

static void print_table(struct page *page, size_t top)
{
    struct table table = {0};
    add_columns(page->run, &table);
    for (size_t rank = 0; rank < page->ranking.count; rank++)
        if (rank < top || page->ranking.order[rank]->is_baseline)
            add_row(page, &table, rank);
    buf_puts(page->out, "\n");
    table_print(&table, page->style, page->ranking.best ? 1 : 0, page->out);
    buf_puts(page->out, "\n");
}

static const char *speedup_text(struct page *page)
{
    const struct ranking *ranking = &page->ranking;
    if (ranking->best == ranking->baseline)
        return "none: no variant is measurably faster than the baseline";
    if (ranking->speedup > 0)
        return arena_printf(&page->arena, "%.2fx over the baseline (%s to %s)", ranking->speedup,
                            format_duration(trial_time_ns(ranking->baseline)).text,
                            format_duration(trial_time_ns(ranking->best)).text);
    return ranking->baseline ? arena_printf(&page->arena, "unknown: the baseline's outcome was %s",
                                            outcome_name(ranking->baseline->result.outcome))
                             : "unknown: the baseline was not tried";
}

static void print_limits(struct page *page)
{
    const struct ceilings *ceilings = &page->run->ceilings;
    struct texts parts = {0};
    if (ceilings->bytes_per_ns > 0)
        texts_add(&parts, &page->arena,
                  arena_printf(&page->arena, "a device copy of the same size moves %.0f GB/s",
                               ceilings->bytes_per_ns));
    if (ceilings->flops_per_ns > 0)
        texts_add(&parts, &page->arena,
                  arena_printf(&page->arena, "arithmetic peaks at %.0f GFLOP/s", ceilings->flops_per_ns));
    texts_add(&parts, &page->arena,
              arena_printf(&page->arena, "the timer's floor, an empty kernel, is %s",
                           format_duration(ceilings->floor_ns).text));
    print_line(page, "Limits", texts_join(&parts, &page->arena, "; "));
}

static void print_verdict(struct page *page)
{
    const struct ranking *ranking = &page->ranking;
    struct arena *arena = &page->arena;
    const char *settings =
        values_format(arena, &page->run->trials.parameter_names, ranking->best->values, " ");
    print_line(page, "Winner", settings[0] ? settings : "the only variant");
    if (page->run->provenance.is_foreign)
        return;
    print_line(page, "Speed-up", speedup_text(page));
    if (ranking->tie_count)
        print_line(page, "Ties",
                   arena_printf(arena, "%zu other variant%s cannot be told from the winner",
                                ranking->tie_count, plural(ranking->tie_count)));
    print_limits(page);
}

static const char *coverage_text(struct page *page, const char *done, const char *passed)
{
    const struct run *run = page->run;
    const char *of = run->trials.count == run->coverage.valid ? "all "
                     : run->coverage.valid ? arena_printf(&page->arena, "%zu of ", run->trials.count)
                                           : "";
    return arena_printf(&page->arena, "%s %s%" PRIu64 " variants; %zu %s", done, of,
                        run->coverage.valid ? run->coverage.valid : run->trials.count, page->ranking.count,
                        passed);
}

static void print_effort(struct page *page)
{
    const struct run *run = page->run;
    struct arena *arena = &page->arena;
    const uint64_t *spent = run->effort.phase_ns;
    if (run->provenance.is_foreign) {
        print_line(page, "Search", coverage_text(page, "it recorded", "ran"));
        return;
    }
    print_line(page, "Search",
               arena_printf(arena, "%s: %s", run->method.strategy,
                            coverage_text(page, "tried",
                                          page->ranking.count
                                              ? arena_printf(arena, "matched %s", run->method.reference)
                                              : "passed")));
    if (!run->finished)
        return;
    print_line(
        page, "Time",
        arena_printf(arena,
                     "%.2f s: start-up %.2f, reference %.2f, waiting for compilers %.2f, measuring %.2f, "
                     "final round %.2f. Compiled %" PRIu64 ", measured %" PRIu64,
                     1e-9 * (double)run->effort.wall_ns, 1e-9 * (double)spent[PHASE_START],
                     1e-9 * (double)spent[PHASE_REFERENCE], 1e-9 * (double)spent[PHASE_COMPILING],
                     1e-9 * (double)spent[PHASE_MEASURING], 1e-9 * (double)spent[PHASE_FINAL],
                     run->effort.compiled, run->effort.measured));
}

static void finish_page(struct page *page)
{
    failures_print(page->run, page->style, page->out);
    for (size_t i = 0; i < page->run->warnings.count; i++) {
        buf_puts(page->out, i ? "" : "\n");
        style_paragraph(page->style, page->out, page->style->caution,
                        "warning: ", page->run->warnings.items[i]);
    }
    arena_free(&page->arena);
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
    texts_add(&parts, arena, run->task.warm_l2 ? "warm L2" : "cold L2");
    texts_add(&parts, arena, run->method.compiler);
    if (run->task.target.driver[0])
        texts_add(&parts, arena, arena_printf(arena, "driver %s", run->task.target.driver));
    return texts_join(&parts, arena, "; ");
}

void summary_print(const struct run *run, size_t top, bool stored, const struct style *style, struct buf *out)
{
    struct page page = {.run = run, .style = style, .out = out};
    page.ranking = ranking_of(&run->trials, &page.arena);
    print_title(&page, summary_conditions(run, stored, &page.arena));
    if (page.ranking.count)
        print_table(&page, top);
    else
        buf_puts(out, "\n");
    if (page.ranking.best)
        print_verdict(&page);
    else
        print_line(
            &page, "Winner",
            run->finished ? "none: no variant passed"
            : run->coverage.shard[0]
                ? arena_printf(
                      &page.arena,
                      "none yet: this is shard %s. Once every shard is imported, tuning runs the final round",
                      run->coverage.shard)
                : "none yet: the run was interrupted, and tuning again finishes it");
    print_effort(&page);
    finish_page(&page);
}

void summary_print_check(const struct run *run, const struct style *style, struct buf *out)
{
    struct page page = {.run = run, .style = style, .out = out};
    page.ranking = ranking_of(&run->trials, &page.arena);
    print_title(&page, run->method.compiler);
    buf_puts(out, "\n");
    print_line(&page, "Space",
               run->coverage.valid
                   ? arena_printf(&page.arena, "%" PRIu64 " of %" PRIu64 " points meet the constraints",
                                  run->coverage.valid, run->coverage.total)
                   : arena_printf(&page.arena,
                                  "%" PRIu64 " points; too many to count those that meet the constraints",
                                  run->coverage.total));
    print_line(&page, "Variants", coverage_text(&page, "checked", "compile and fit"));
    print_line(&page, "Time",
               arena_printf(&page.arena, "%.2f s. Compiled %" PRIu64, 1e-9 * (double)run->effort.wall_ns,
                            run->effort.compiled));
    finish_page(&page);
}

void summary_print_overview(const struct run *runs, size_t count, const struct style *style, struct buf *out)
{
    static const char *const headings[] = {"space", "GPU", "problem", "L2", "time", "speed-up", "winner"};
    static const int expendabilities[] = {0, 0, 0, 2, 0, 1, 3};
    struct table table = {0};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_column(&table, headings[i], i == 4 || i == 5, expendabilities[i]);
    for (const struct run *run = runs; run < runs + count; run++) {
        struct ranking ranking = ranking_of(&run->trials, &table.arena);
        table_cell(&table, "%s", run->task.space);
        table_cell(&table, "%s%s", run->task.target.name,
                   run->provenance.imported_from[0] ? " (imported)" : "");
        table_cell(&table, "%s", task_problem_text(&run->task, &table.arena));
        table_cell(&table, "%s", run->provenance.is_foreign ? "-" : run->task.warm_l2 ? "warm" : "cold");
        table_cell(&table, "%s", ranking.best ? format_duration(trial_time_ns(ranking.best)).text : "-");
        table_cell(&table, ranking.speedup > 0 ? "%.2fx" : "-", ranking.speedup);
        table_cell(&table, "%s",
                   ranking.best
                       ? values_format(&table.arena, &run->trials.parameter_names, ranking.best->values, " ")
                   : run->finished          ? "none passed"
                   : run->coverage.shard[0] ? "a shard"
                                            : "interrupted");
    }
    table_print(&table, style, 0, out);
}
