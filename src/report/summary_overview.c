/* Several runs in one table, with a row for each. */
#include "report/records.h"
#include "report/summary.h"
#include "store/ranking.h"

static bool has_several_modes(const struct run *runs, size_t count)
{
    struct map problems = {0};
    bool repeated = false;
    for (size_t i = 0; i < count && !repeated; i++)
        repeated = !map_add(&problems, task_problem_key(&runs[i].task));
    map_free(&problems);
    return repeated;
}

static const char *winner_text(const struct run *run, const struct trial *winner, struct arena *arena)
{
    if (winner)
        return values_format(arena, &run->trials.parameter_names, winner->values, " ");
    if (run->finished)
        return "none passed";
    return run->coverage.shard[0] ? "a shard" : "interrupted";
}

static void add_row(struct table *table, const struct run *run)
{
    struct ranking ranking = ranking_of(&run->trials, &table->arena);
    const char *mode = records_mode(run);
    table_cell(table, "%s%s", run_space_text(run, &table->arena),
               run_has_weak_check(run) ? " (weaker check)" : "");
    table_cell(table, "%s%s", run->task.target.name, run->provenance.imported_from[0] ? " (imported)" : "");
    table_cell(table, "%s", task_problem_text(&run->task, &table->arena));
    table_cell(table, "%s", mode ? mode : "-");
    table_cell(table, "%s", ranking.best ? format_duration(trial_time_ns(ranking.best)).text : "-");
    table_cell(table, ranking.speedup > 0 ? "%.2fx" : "-", ranking.speedup);
    table_cell(table, "%s", winner_text(run, ranking.best, &table->arena));
}

void summary_print_overview(const struct run *runs, size_t count, const struct style *style, struct buf *out)
{
    struct table table = {0};
    table_column(&table, "space", false, 0);
    table_column(&table, "GPU", false, 0);
    table_column(&table, "problem", false, 0);
    /* A narrow terminal keeps this column if it is all that tells two rows apart. */
    table_column(&table, "mode", false, has_several_modes(runs, count) ? 0 : 2);
    table_column(&table, "time", true, 0);
    table_column(&table, "speed-up", true, 1);
    table_column(&table, "winner", false, 3);
    for (size_t i = 0; i < count; i++)
        add_row(&table, &runs[i]);
    table_print(&table, style, 0, out);
}
