#include "store/disqualified.h"

#include <inttypes.h>
#include <stdlib.h>

struct disqualified {
    struct runs stored;
    struct map failures; /* from a family and a variant's values, to a run */
};

static struct key words_key(const struct task *task)
{
    struct key key = {0};
    for (size_t i = 0; i < task->problem_names.count; i++) {
        key = key_join(key, key_of_text(task->problem_names.items[i]));
        if (task->problem[i].kind == VALUE_WORD)
            key = key_join(key, value_key(task->problem[i]));
    }
    return key;
}

bool problems_are_alike(const struct task *a, const struct task *b)
{
    return key_equal(words_key(a), words_key(b));
}

/* Equal for runs that share their failures. */
static struct key family_of(const struct run *run)
{
    return key_join(run_files_key(run), words_key(&run->task));
}

/* A failure at odd offsets says nothing of other alignments. */
static struct key own_family_of(const struct run *run)
{
    return task_is_misaligned(&run->task) ? key_join(family_of(run), key_of_text(run->task.alignments))
                                          : family_of(run);
}

static struct key failure_key(struct key family, const struct run *run, const struct value *values)
{
    return key_join(family, values_key(values, run->trials.parameter_names.count));
}

struct reading {
    struct disqualified *disqualified;
    size_t index;
    struct key family, repeats;
    struct map passes; /* from the repeats and a variant's values, to a later run in which it passed */
};

/* Equal for runs that put a variant to the same test. */
static struct key repeats_of(const struct run *run)
{
    return key_join(family_of(run), key_join(task_key(&run->task), key_of_number(run->method.seed)));
}

static void note_pass(void *context, struct trial *trial)
{
    struct reading *reading = context;
    struct key key =
        failure_key(reading->repeats, &reading->disqualified->stored.items[reading->index], trial->values);
    size_t later = 0;
    if (!map_find(&reading->passes, key, &later) ||
        !reading->disqualified->stored.items[later].coverage.replaces)
        map_put(&reading->passes, key, reading->index);
}

static bool is_overruled(const struct reading *reading, const struct value *values)
{
    const struct run *runs = reading->disqualified->stored.items, *run = &runs[reading->index];
    size_t later = 0;
    return reading->passes.count &&
           map_find(&reading->passes, failure_key(reading->repeats, run, values), &later) &&
           (runs[later].coverage.replaces || runs[later].method.conditions != run->method.conditions);
}

static void note_failure(void *context, struct trial *trial)
{
    const struct reading *reading = context;
    struct disqualified *disqualified = reading->disqualified;
    struct key key = failure_key(reading->family, &disqualified->stored.items[reading->index], trial->values);
    if (!map_find(&disqualified->failures, key, NULL) && !is_overruled(reading, trial->values))
        map_put(&disqualified->failures, key, reading->index);
}

/* A run alone in its family has nothing to tell another. */
static struct map find_shared_families(struct runs stored)
{
    struct map seen = {0}, shared = {0};
    for (const struct run *run = stored.items; run < stored.items + stored.count; run++)
        if (!run->provenance.is_foreign && !map_add(&seen, family_of(run)))
            map_add(&shared, family_of(run));
    map_free(&seen);
    return shared;
}

struct disqualified *disqualified_read(struct store *store, struct runs stored, struct error *err)
{
    struct disqualified *disqualified = memory_new(1, sizeof *disqualified);
    struct map shared = find_shared_families(stored), earliest = {0};
    struct reading reading = {.disqualified = disqualified};
    bool ok = true;
    disqualified->stored = stored;
    for (size_t i = 0; i < stored.count; i++)
        map_put(&earliest, repeats_of(&stored.items[i]), i);
    for (size_t first = 0; ok && reading.index < stored.count; reading.index++) {
        const struct run *run = &stored.items[reading.index];
        reading.family = own_family_of(run);
        reading.repeats = repeats_of(run);
        if (!map_find(&shared, family_of(run), NULL) || run->coverage.doubts_call)
            continue;
        map_find(&earliest, reading.repeats, &first);
        bool may_overrule =
            run->coverage.replaces || run->method.conditions != stored.items[first].method.conditions;
        ok = store_visit_trials(store, run, TRIALS_FAILED, note_failure, &reading, err) &&
             (!may_overrule || store_visit_trials(store, run, TRIALS_PASSED, note_pass, &reading, err));
    }
    map_free(&shared);
    map_free(&earliest);
    map_free(&reading.passes);
    if (ok)
        return disqualified;
    disqualified_free(disqualified);
    return NULL;
}

void disqualified_free(struct disqualified *disqualified)
{
    if (disqualified)
        map_free(&disqualified->failures);
    free(disqualified);
}

const struct run *disqualified_where(const struct disqualified *disqualified, const struct run *run,
                                     const struct value *values)
{
    size_t index = 0;
    const struct map *failures = &disqualified->failures;
    bool has_failed =
        failures->count && (map_find(failures, failure_key(family_of(run), run, values), &index) ||
                            (task_is_misaligned(&run->task) &&
                             map_find(failures, failure_key(own_family_of(run), run, values), &index)));
    return has_failed ? &disqualified->stored.items[index] : NULL;
}

const char *disqualified_place(const struct run *run, const struct run *failed, struct arena *arena)
{
    struct texts parts = {0};
    const char *problem = task_problem_text(&failed->task, arena);
    if (!text_equal(problem, task_problem_text(&run->task, arena)))
        texts_add(&parts, arena, arena_printf(arena, "at %s", problem));
    if (failed->method.seed != run->method.seed)
        texts_add(&parts, arena, arena_printf(arena, "with --seed %" PRIu64, failed->method.seed));
    if (!text_equal(failed->task.target.name, run->task.target.name))
        texts_add(&parts, arena, arena_printf(arena, "on %s", failed->task.target.name));
    return parts.count ? texts_join(&parts, arena, " ") : "in another run";
}

void disqualify(struct trial *trial, const char *place, struct arena *arena)
{
    result_write_failure(&trial->result, arena, OUTCOME_WRONG, "it passed here, but failed %s", place);
    trial->result.metrics[METRIC_DISQUALIFIED] = 1;
    trial->final = (struct estimate){0};
}
