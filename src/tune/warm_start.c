/* Points that earlier runs of the space make worth trying first. */
#include "store/ranking.h"
#include "tune/tuning.h"
#include <math.h>

enum { RUN_LIMIT = 4, LEADERS_OF_EACH = 6 };

/* The space may have gained parameters since, and those take the baseline's values. */
static bool translate(const struct tuning *tuning, const struct run *run, const struct trial *trial,
                      uint64_t *point)
{
    const struct space *space = tuning->instance->space;
    struct value values[NAME_LIMIT];
    for (size_t i = 0; i < space->names.count; i++) {
        size_t index = texts_find(&run->trials.parameter_names, space->names.items[i]);
        values[i] = index < run->trials.parameter_names.count
                        ? trial->values[index]
                        : space->axes[i].values[space_digit(space, tuning->instance->baseline, i)];
    }
    return space_point_of(space, values, point) && space_contains(space, *point);
}

static void add_point(struct tuning *tuning, const struct run *run, const struct trial *trial,
                      struct points *points)
{
    uint64_t point = 0;
    if (translate(tuning, run, trial, &point))
        *ARENA_PUSH(tuning->arena, points->items, points->count) = point;
}

/* The baseline's result key covers all that makes stored results usable.  */
static bool still_holds(const struct tuning *tuning, const struct run *run)
{
    for (size_t i = 0; i < run->trials.count; i++)
        if (key_equal(run->trials.items[i].key, tuning->baseline_key))
            return true;
    return false;
}

static void add_run(struct tuning *tuning, const struct run *run, struct arena *arena, struct points *points)
{
    struct ranking ranking = ranking_of(&run->trials, arena);
    size_t before = points->count;
    for (size_t i = 0; i < ranking.count && points->count < before + LEADERS_OF_EACH; i++)
        add_point(tuning, run, ranking.order[i], points);
    /* These cost nothing, and let the model go on from where it was. */
    bool holds = still_holds(tuning, run);
    for (size_t i = 0; holds && i < run->trials.count; i++)
        add_point(tuning, run, &run->trials.items[i], points);
}

static struct key setting_of(const struct run *run)
{
    return key_join(task_problem_key(&run->task), key_of_number(run->task.warm_l2));
}

bool precedents_find(struct tuning *tuning, struct points *points)
{
    const struct session *session = tuning->session;
    if (!session->store || session->settings->fresh)
        return true;
    struct arena arena = {0};
    struct map settings = {0};
    struct run *runs = NULL;
    size_t count = 0;
    bool ok = store_list_runs(session->store, tuning->run->task.space, &arena, &runs, &count, tuning->err);
    /* The latest run on this GPU and problem, then the latest on others. */
    for (size_t turn = 0; ok && turn < 2 * count && settings.count < RUN_LIMIT; turn++) {
        struct run *run = &runs[turn < count ? turn : turn - count];
        if (run->row.id == tuning->run->row.id ||
            (turn < count && !key_equal(setting_of(run), setting_of(tuning->run))) ||
            !map_add(&settings, setting_of(run)))
            continue;
        if ((ok = store_load_trials(session->store, run, &arena, tuning->err)))
            add_run(tuning, run, &arena, points);
    }
    map_free(&settings);
    arena_free(&arena);
    return ok;
}

bool precedents_of_shards(struct tuning *tuning, struct points *points)
{
    const struct session *session = tuning->session;
    if (!session->store || session->settings->fresh)
        return true;
    struct arena arena = {0};
    struct run *runs = NULL;
    struct points found = {0};
    struct scored *order = NULL;
    size_t count = 0, scored = 0;
    bool ok = store_list_runs(session->store, tuning->run->task.space, &arena, &runs, &count, tuning->err);
    for (size_t i = 0; ok && i < count; i++) {
        if (!runs[i].coverage.shard[0] || runs[i].method.conditions != tuning->run->method.conditions)
            continue;
        ok = store_load_trials(session->store, &runs[i], &arena, tuning->err);
        for (size_t k = 0; ok && k < runs[i].trials.count; k++) {
            const struct result *result = &runs[i].trials.items[k].result;
            add_point(tuning, &runs[i], &runs[i].trials.items[k], &found);
            if (found.count > scored)
                *ARENA_PUSH(&arena, order, scored) =
                    (struct scored){result->outcome == OUTCOME_OK ? result->cost : INFINITY, found.count - 1};
        }
    }
    if (order)
        scored_sort(order, scored);
    for (size_t i = 0; i < scored; i++)
        *ARENA_PUSH(tuning->arena, points->items, points->count) = found.items[order[i].index];
    arena_free(&arena);
    return ok;
}
