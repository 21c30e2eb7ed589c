#include "report/page/page.h"

#include "base/embedded.h"
#include "base/version.h"
#include "report/comparison.h"
#include "report/effects.h"
#include "report/records.h"
#include "report/summary.h"
#include "store/ranking.h"

#include <math.h>
#include <string.h>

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

/* Arrays take a sixth of the room that objects would. variantsOf, in variants.js, names their items. */
static json_t *variant_rows(const struct run *run, const struct ranking *ranking, struct arena *arena)
{
    const char **marks = arena_new(arena, run->trials.count, sizeof(void *));
    for (size_t i = 0; ranking->best && i <= ranking->tie_count; i++)
        marks[ranking->order[i] - run->trials.items] = i ? "tie" : "winner";
    json_t *rows = json_array();
    for (size_t i = 0; i < run->trials.count; i++) {
        const struct trial *trial = &run->trials.items[i];
        const struct result *result = &trial->result;
        json_t *values = json_array();
        for (size_t k = 0; k < run->trials.parameter_names.count; k++)
            json_array_append_new(values, json_text(value_format(arena, trial->values[k])));
        json_array_append_new(
            rows,
            json_pack("[o, s, o, o, f, i, f, s, b, o]", values, outcome_name(result->outcome),
                      json_text(result->reason ? result->reason : ""),
                      positive_or_null(result->outcome == OUTCOME_OK ? trial_time_ns(trial) / 1e3 : 0),
                      round((double)trial->found_ns / 1e3) / 1e6, (int)result->registers, result->occupancy,
                      marks[i] ? marks[i] : "", trial->is_baseline, records_error(result)));
    }
    return rows;
}

static json_t *run_json(const struct run *run)
{
    struct arena arena = {0};
    struct ranking ranking = ranking_of(&run->trials, &arena);
    json_t *json = records_run_summary(run);
    json_object_update_new(json, json_pack("{s:o, s:o, s:o, s:o}", "conditions",
                                           json_text(summary_conditions(run, true, &arena)), "parameters",
                                           texts_to_json(&run->trials.parameter_names), "effects",
                                           effects_json(&run->trials), "rows",
                                           variant_rows(run, &ranking, &arena)));
    arena_free(&arena);
    return json;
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

static bool write_data(const struct run *runs, size_t count, struct store *store, struct buf *out,
                       struct error *err)
{
    json_t *probes = store_load_snapshots(store, SNAPSHOT_PROBE, err),
           *tables = probes ? store_load_snapshots(store, SNAPSHOT_JIT, err) : NULL;
    bool ok = tables != NULL;
    if (ok) {
        struct arena arena = {0};
        json_t *list = json_array();
        for (size_t i = 0; i < count; i++)
            json_array_append_new(list, run_json(&runs[i]));
        write_json(json_pack("{s:s, s:o, s:o, s:o}", "version", VERSION, "runs", list, "comparisons",
                             comparisons_json(comparisons_of(runs, count, probes, &arena)), "jit",
                             tables_for(tables, runs, count)),
                   out);
        arena_free(&arena);
    }
    json_decref(probes);
    json_decref(tables);
    return ok;
}

/* Copies page.html, replacing {{data}} with the results, and any other {{name}} with the file of that name.
 */
bool page_write(const struct run *runs, size_t count, struct store *store, struct buf *out, struct error *err)
{
    struct arena arena = {0};
    const char *rest = embedded_text("src/report/page/page.html");
    bool ok = true;
    for (const char *marker = strstr(rest, "{{"); ok && marker; marker = strstr(rest, "{{")) {
        const char *name = arena_copy(&arena, marker + 2, strcspn(marker + 2, "}"));
        buf_add(out, rest, (size_t)(marker - rest));
        if (text_equal(name, "data"))
            ok = write_data(runs, count, store, out, err);
        else
            buf_puts(out, embedded_text(arena_printf(&arena, "src/report/page/%s", name)));
        rest = strstr(marker, "}}") + 2;
    }
    buf_puts(out, rest);
    arena_free(&arena);
    return ok;
}
