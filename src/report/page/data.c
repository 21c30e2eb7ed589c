/* A store may hold millions of trials, so each is written as it is read, and only a few are kept. */
#include "report/page/data.h"

#include "base/version.h"
#include "report/comparison.h"
#include "report/effects.h"
#include "report/records.h"
#include "report/summary.h"
#include "store/ranking.h"

#include <math.h>

/* With no `<` in it, users' text cannot end the script element that holds it. */
static int append_escaped(const char *chunk, size_t size, void *out)
{
    for (size_t i = 0; i < size; i++) {
        if (chunk[i] == '<')
            buf_puts(out, "\\u003c");
        else
            buf_add(out, chunk + i, 1);
    }
    return 0;
}

static void write_json(json_t *json, struct buf *out)
{
    json_dump_callback(json, append_escaped, out, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(json);
}

/* Equal for the same variant of one space and problem, whatever the order of its parameters. */
static struct key variant_name(struct key problem, const struct texts *names, const struct value *values)
{
    for (size_t i = 0; i < names->count; i++)
        problem.low += key_join(key_of_text(names->items[i]), value_key(values[i])).low;
    return problem;
}

static struct key problem_name(const struct task *task, struct arena *arena)
{
    return key_join(key_of_text(task->space), key_of_text(task_problem_text(task, arena)));
}

static struct map find_winners(const struct run *runs, size_t count, struct arena *arena)
{
    struct map winners = {0};
    for (const struct run *run = runs; run < runs + count; run++) {
        const struct trial *best = ranking_of(&run->trials, arena).best;
        if (best)
            map_add(&winners, variant_name(problem_name(&run->task, arena), &run->trials.parameter_names,
                                           best->values));
    }
    return winners;
}

struct run_writer {
    const struct texts *names;
    struct key problem;
    struct map ranks; /* from the winner and its ties, to their places */
    struct effect_tally *effects;
    size_t written;
    struct buf *out;

    const struct map *winners; /* of every run */
    struct trials compared;    /* those trials, and the baseline */
    struct arena *arena;
};

/* Arrays take a sixth of the room that objects would. variantsOf, in variants.js, names their items. */
static json_t *variant_row(const struct trial *trial, size_t parameter_count, const char *mark)
{
    const struct result *result = &trial->result;
    struct arena arena = {0};
    json_t *values = json_array();
    for (size_t i = 0; i < parameter_count; i++)
        json_array_append_new(values, json_text(value_format(&arena, trial->values[i])));
    arena_free(&arena);
    json_t *row = json_pack("[o, s, o, o, f, i, f, s, b, o]", values, outcome_name(result->outcome),
                            json_text(result->reason ? result->reason : ""),
                            positive_or_null(result->outcome == OUTCOME_OK ? trial_time_ns(trial) / 1e3 : 0),
                            round((double)trial->found_ns / 1e3) / 1e6, (int)result->registers,
                            result->occupancy, mark, trial->is_baseline, records_error(result));
    if (trial_is_steady(trial))
        json_array_append_new(row, json_pack("{s:o, s:o, s:o, s:o}", "searchTime",
                                             positive_or_null(trial_common_time_ns(trial) / 1e3), "energy",
                                             positive_or_null(trial_energy_nj(trial) / 1e6), "watts",
                                             positive_or_null(result->metrics[METRIC_WATTS]), "clock",
                                             positive_or_null(result->metrics[METRIC_CLOCK_MHZ])));
    return row;
}

static void write_trial(void *context, struct trial *trial)
{
    struct run_writer *writer = context;
    struct key name = variant_name(writer->problem, writer->names, trial->values);
    const char *mark = "";
    size_t rank = 0;
    if (trial->final.samples && map_find(&writer->ranks, name, &rank))
        mark = rank ? "tie" : "winner";
    buf_puts(writer->out, writer->written++ ? "," : "");
    write_json(variant_row(trial, writer->names->count, mark), writer->out);
    effect_tally_add(writer->effects, trial);
    if (trial->is_baseline || map_find(writer->winners, name, NULL)) {
        trial_keep(trial, writer->names->count, writer->arena);
        trials_add(&writer->compared, writer->arena, trial);
    }
}

/* Leaves the run with the trials that a comparison needs. */
static bool write_run(struct run *run, const struct catalog *catalog, const struct map *winners,
                      struct buf *out, struct error *err)
{
    struct arena arena = {0};
    struct run leaders = *run;
    const struct texts *names = &run->trials.parameter_names;
    struct run_writer writer = {names,
                                problem_name(&run->task, &arena),
                                .effects = effect_tally_new(names->count, &arena),
                                .out = out,
                                .winners = winners,
                                .compared = trials_like(&run->trials),
                                .arena = catalog->arena};
    bool ok = catalog_load(catalog, &leaders, TRIALS_LEADERS, &arena, err);
    struct ranking ranking = ranking_of(&leaders.trials, &arena);
    for (size_t i = 0; ranking.best && i <= ranking.tie_count; i++)
        map_put(&writer.ranks, variant_name(writer.problem, names, ranking.order[i]->values), i);
    buf_puts(out, "{\"rows\":[");
    ok = ok && catalog_visit(catalog, run, TRIALS_ALL, write_trial, &writer, err);
    json_t *json = records_run_summary(&leaders);
    json_object_update_new(json, json_pack("{s:s?, s:s, s:s, s:o, s:o, s:o}", "mode", records_mode(run),
                                           "mode_text", mode_text(run->task.mode), "peak_text",
                                           math_unit_peak_text(run->ceilings.unit), "conditions",
                                           json_text(summary_conditions(run, true, &arena)), "parameters",
                                           texts_to_json(names), "effects",
                                           effects_json(effect_tally_finish(writer.effects), names)));
    buf_puts(out, "],");
    json_dump_callback(json, append_escaped, out, JSON_EMBED | JSON_COMPACT | JSON_REAL_PRECISION(15));
    buf_puts(out, "}");
    json_decref(json);
    run->trials = writer.compared;
    map_free(&writer.ranks);
    arena_free(&arena);
    return ok;
}

static bool has_space(const struct run *runs, size_t count, const char *space)
{
    for (size_t i = 0; i < count; i++)
        if (text_equal(runs[i].task.space, space))
            return true;
    return false;
}

/* The stored JIT tables of the spaces that the page shows. */
static json_t *tables_for(json_t *tables, const struct run *runs, size_t count)
{
    json_t *wanted = json_array(), *table = NULL;
    const char *subject = NULL;
    json_object_foreach (tables, subject, table) {
        const char *space = json_string_value(json_object_get(table, "space"));
        if (space && has_space(runs, count, space))
            json_array_append(wanted, table);
    }
    return wanted;
}

bool page_write_data(struct run *runs, size_t count, const struct catalog *catalog, json_t *programs,
                     struct buf *out, struct error *err)
{
    struct arena arena = {0};
    struct map winners = find_winners(runs, count, &arena);
    json_t *probes = store_load_snapshots(catalog->store, SNAPSHOT_PROBE, err),
           *tables = probes ? store_load_snapshots(catalog->store, SNAPSHOT_JIT, err) : NULL;
    bool ok = tables != NULL;
    buf_puts(out, "{\"version\":\"" VERSION "\",\"runs\":[");
    for (size_t i = 0; ok && i < count; i++) {
        buf_puts(out, i ? "," : "");
        ok = write_run(&runs[i], catalog, &winners, out, err);
    }
    if (ok) {
        buf_puts(out, "],\"comparisons\":");
        write_json(comparisons_json(comparisons_of(runs, count, probes, &arena)), out);
        buf_puts(out, ",\"jit\":");
        write_json(tables_for(tables, runs, count), out);
        buf_puts(out, ",\"programs\":");
        write_json(json_incref(programs), out);
        buf_puts(out, "}");
    }
    json_decref(probes);
    json_decref(tables);
    map_free(&winners);
    arena_free(&arena);
    return ok;
}
