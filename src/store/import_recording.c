/* Another tuner's results, as a run with no sources. */
#include "base/file.h"
#include "store/import.h"

static struct key add_trials(struct run *run, const struct recording *recording, struct arena *arena)
{
    struct key content = {0};
    struct trial *fastest = NULL;
    run->trials = arena_new(arena, recording->count, sizeof *run->trials);
    for (const struct recorded *row = recording->rows; row < recording->rows + recording->count; row++) {
        struct trial *trial = &run->trials[run->trial_count++];
        bool passed = row->outcome == OUTCOME_OK;
        trial->values = row->values;
        trial->result = (struct result){.outcome = row->outcome,
                                        .reason = passed ? NULL : "as the other tuner recorded it",
                                        .time_ns = passed ? row->time_ns : 0};
        fastest = passed && (!fastest || row->time_ns < fastest->result.time_ns) ? trial : fastest;
        const double facts[] = {row->outcome, trial->result.time_ns};
        content = key_join(
            content, key_join(values_key(row->values, recording->names.count), key_of(facts, sizeof facts)));
    }
    /* There was no final round, so the fastest simply wins. */
    if (fastest)
        fastest->final =
            (struct estimate){fastest->result.time_ns, fastest->result.time_ns, fastest->result.time_ns, 1};
    return content;
}

bool store_import_recording(struct store *store, const struct recording *recording, const char *path,
                            struct import_counts *counts, struct error *err)
{
    struct arena arena = {0};
    struct run run = {
        .space = recording->kernel,
        .problem_names = recording->problem_names,
        .problem = recording->problem,
        .parameter_names = recording->names,
        .compiler = "",
        .strategy = "",
        .reference = "",
        .started = "",
        .advice = "",
        .shard = "",
        .imported_from = path_name(path),
        .is_foreign = true,
        .finished = true,
    };
    text_copy(run.target.name, sizeof run.target.name, recording->device);
    const char *label = arena_printf(&arena, "%s\n%s\n%s\n%s", run.space, run.target.name,
                                     texts_join(&run.parameter_names, &arena, " "),
                                     values_format(&arena, &run.problem_names, run.problem, " "));
    run.identity = key_join(add_trials(&run, recording, &arena), key_of_text(label)).low;
    struct run *held = NULL;
    size_t count = 0;
    bool ok = store_list_runs(store, run.space, &arena, &held, &count, err), is_new = true;
    for (size_t i = 0; ok && i < count; i++)
        is_new &= held[i].identity != run.identity;
    if (ok && is_new) {
        ok = store_save_run(store, &run, &(struct bundle){.origin = ORIGIN_NOWHERE}, NULL, err);
        *counts = (struct import_counts){.runs = 1, .results = run.trial_count};
    }
    arena_free(&arena);
    return ok;
}
