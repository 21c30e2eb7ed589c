#include "tune/warm_start.h"

#include "store/ranking.h"

enum { RUN_LIMIT = 4, LEADERS_OF_EACH = 6 };

/* The space may have gained parameters since, and those take the baseline's values. False if the point is not
 * valid now. */
static bool translate(const struct warm_start *start, const struct texts *names, const struct trial *trial,
                      uint64_t *point)
{
    const struct space *space = start->space;
    struct value values[NAME_LIMIT];
    for (size_t i = 0; i < space->names.count; i++) {
        size_t index = texts_find(names, space->names.items[i]);
        if (index < names->count)
            values[i] = trial->values[index];
        else
            values[i] = space->axes[i].values[space_digit(space, start->baseline, i)];
    }
    return space_point_of(space, values, point) && space_contains(space, *point);
}

static void add_point(const struct warm_start *start, const struct texts *names, const struct trial *trial,
                      struct points *points)
{
    uint64_t point = 0;
    if (translate(start, names, trial, &point))
        *ARENA_PUSH(start->arena, points->items, points->count) = point;
}

/* The baseline's result key covers all that makes stored results usable. */
static bool results_still_hold(const struct warm_start *start, const struct trials *trials)
{
    for (size_t i = 0; start->baseline_key.low && i < trials->count; i++)
        if (key_equal(trials->items[i].key, start->baseline_key))
            return true;
    return false;
}

static bool add_run(const struct warm_start *start, const struct catalog *catalog, struct run *run,
                    struct points *points, struct error *err)
{
    const struct trials *trials = &run->trials;
    struct arena *scratch = catalog->arena;
    if (!catalog_load(catalog, run, TRIALS_ALL, scratch, err))
        return false;
    struct ranking ranking = ranking_of(trials, scratch);
    size_t enough = points->count + LEADERS_OF_EACH;
    for (size_t i = 0; i < ranking.count && points->count < enough; i++)
        add_point(start, &trials->parameter_names, ranking.order[i], points);
    /* These cost nothing, and let the model go on from where it was. */
    if (results_still_hold(start, trials))
        for (size_t i = 0; i < trials->count; i++)
            add_point(start, &trials->parameter_names, &trials->items[i], points);
    return true;
}

/* The run of this task goes first, and then the latest of other tasks. */
static bool add_runs(const struct warm_start *start, const struct catalog *catalog, struct points *points,
                     struct error *err)
{
    const struct run *present = start->history->run;
    struct runs selected =
        select_runs(catalog->stored, &(struct run_filter){.except = present->row.id}, catalog->arena);
    struct run *nearest = select_nearest(selected, &present->task);
    if (nearest && !add_run(start, catalog, nearest, points, err))
        return false;
    for (size_t i = 0, added = nearest ? 1 : 0; i < selected.count && added < RUN_LIMIT; i++) {
        if (&selected.items[i] == nearest)
            continue;
        if (!add_run(start, catalog, &selected.items[i], points, err))
            return false;
        added++;
    }
    return true;
}

static bool add_shards(const struct warm_start *start, const struct catalog *catalog, struct points *points,
                       struct error *err)
{
    struct arena *scratch = catalog->arena;
    struct points found = {0};
    struct scored *by_cost = NULL;
    size_t scored = 0;
    for (size_t i = 0; i < catalog->stored.count; i++) {
        struct run *shard = &catalog->stored.items[i];
        if (!select_is_usable_shard(shard, start->history->run))
            continue;
        if (!catalog_load(catalog, shard, TRIALS_ALL, scratch, err))
            return false;
        for (size_t k = 0; k < shard->trials.count; k++) {
            const struct trial *trial = &shard->trials.items[k];
            uint64_t point = 0;
            if (!translate(start, &shard->trials.parameter_names, trial, &point))
                continue;
            *ARENA_PUSH(scratch, by_cost, scored) = (struct scored){result_cost(&trial->result), found.count};
            *ARENA_PUSH(scratch, found.items, found.count) = point;
        }
    }
    if (by_cost)
        scored_sort(by_cost, scored);
    for (size_t i = 0; i < scored; i++)
        *ARENA_PUSH(start->arena, points->items, points->count) = found.items[by_cost[i].index];
    return true;
}

typedef bool point_finder(const struct warm_start *start, const struct catalog *catalog,
                          struct points *points, struct error *err);

static bool find_in_store(const struct warm_start *start, point_finder *find, struct points *points,
                          struct error *err)
{
    const struct history *history = start->history;
    if (!history_uses_earlier_runs(history))
        return true;
    struct arena scratch = {0};
    struct catalog catalog = {0};
    bool ok = catalog_open(&catalog, history->store, history->run->task.space, NULL, &scratch, err) &&
              find(start, &catalog, points, err);
    catalog_close(&catalog);
    arena_free(&scratch);
    return ok;
}

bool warm_start_from_shards(const struct warm_start *start, struct points *points, struct error *err)
{
    return find_in_store(start, add_shards, points, err);
}

bool warm_start_from_runs(const struct warm_start *start, struct points *points, struct error *err)
{
    return find_in_store(start, add_runs, points, err);
}
