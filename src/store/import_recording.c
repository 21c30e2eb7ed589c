/* Another tuner's results, as a run with no sources. */
#include "base/file.h"
#include "store/import.h"

static struct trial trial_of(const struct recorded *row)
{
    struct trial trial = {.values = row->values, .result.outcome = row->outcome};
    if (row->outcome == OUTCOME_OK)
        result_set_time(&trial.result, row->time_ns);
    else
        trial.result.reason = "as the other tuner recorded it";
    return trial;
}

/* There was no final round, so the fastest simply wins. */
static void mark_winner(struct trials *trials)
{
    struct trial *fastest = NULL;
    for (size_t i = 0; i < trials->count; i++) {
        struct trial *trial = &trials->items[i];
        if (trial->result.outcome == OUTCOME_OK && (!fastest || trial->result.cost < fastest->result.cost))
            fastest = trial;
    }
    if (fastest)
        fastest->final =
            (struct estimate){fastest->result.cost, fastest->result.cost, fastest->result.cost, 1};
}

/* Follows from the content alone, so that a second import of the same file adds nothing. */
static uint64_t identity_of(const struct recording *recording, const struct task *task, struct arena *arena)
{
    struct key content = {0};
    for (size_t i = 0; i < recording->count; i++) {
        const struct recorded *row = &recording->rows[i];
        const double facts[] = {row->outcome, row->outcome == OUTCOME_OK ? row->time_ns : 0};
        content = key_join(
            content, key_join(values_key(row->values, recording->names.count), key_of(facts, sizeof facts)));
    }
    const char *label =
        arena_printf(arena, "%s\n%s\n%s\n%s", task->space, task->target.name,
                     texts_join(&recording->names, arena, " "), task_problem_text(task, arena));
    return key_join(content, key_of_text(label)).low;
}

static struct run run_of(const struct recording *recording, const char *path, struct arena *arena)
{
    struct run run = {
        .task = {.space = recording->kernel,
                 .problem_names = recording->problem_names,
                 .problem = recording->problem},
        .method = {.compiler = "", .strategy = "", .reference = ""},
        .coverage.shard = "",
        .trials = {recording->names, arena_new(arena, recording->count, sizeof(struct trial)),
                   .count = recording->count},
        .finished = true,
        .advice = "",
        .provenance = {.started = "", .imported_from = path_name(path), .is_foreign = true},
    };
    text_copy(run.task.target.name, sizeof run.task.target.name, recording->device);
    run.provenance.identity = identity_of(recording, &run.task, arena);
    for (size_t i = 0; i < recording->count; i++)
        run.trials.items[i] = trial_of(&recording->rows[i]);
    mark_winner(&run.trials);
    return run;
}

bool store_import_recording(struct store *store, const struct recording *recording, const char *path,
                            struct import_counts *counts, struct error *err)
{
    struct arena arena = {0};
    struct run run = run_of(recording, path, &arena);
    struct runs held;
    bool ok = store_list_runs(store, run.task.space, &arena, &held, err);
    bool is_new = true;
    for (size_t i = 0; ok && i < held.count; i++)
        is_new &= held.items[i].provenance.identity != run.provenance.identity;
    if (ok && is_new) {
        ok = store_save_run(store, &run, &(struct bundle){.origin = ORIGIN_NOWHERE}, NULL, err);
        *counts = (struct import_counts){.runs = 1, .results = run.trials.count};
    }
    arena_free(&arena);
    return ok;
}
