#include "tune/history.h"

#include "base/clock.h"

#include <time.h>
#include <unistd.h>

bool history_uses_earlier_runs(const struct history *history)
{
    return history->store && !history->fresh;
}

bool history_recall(const struct history *history, struct trial *trial, struct arena *arena, bool *found,
                    struct error *err)
{
    struct result stored;
    *found = false;
    if (!history_uses_earlier_runs(history))
        return true;
    if (!store_find_result(history->store, trial->key, arena, &stored, found, err))
        return false;
    *found = *found && !stored.disturbed;
    /* A variant that timed out may finish under a longer limit. */
    if (*found && stored.outcome == OUTCOME_TIMED_OUT)
        *found = stored.metrics[METRIC_TIME_LIMIT_NS] >= (double)history->timeout_ns;
    if (*found)
        trial->result = stored;
    return true;
}

bool history_save_trials(const struct history *history, struct error *err)
{
    return !history->store || store_save_trials(history->store, history->run, history->bundle, err);
}

bool history_save_trials_if_due(const struct history *history, struct error *err)
{
    return (history->store && !store_save_is_due(history->store)) || history_save_trials(history, err);
}

bool history_save_new_results(const struct history *history, struct error *err)
{
    return !history->store || !history->run->row.id || history_save_trials(history, err);
}

void history_note_change(const struct history *history, size_t position)
{
    if (history->store)
        history->run->row.saved_count = MIN(history->run->row.saved_count, position);
}

bool history_save_run(const struct history *history, const struct plan *winner, struct error *err)
{
    return !history->store || store_save_run(history->store, history->run, history->bundle, winner, err);
}

static bool adopt(const struct history *history, const struct catalog *catalog, int64_t id, bool *repeated,
                  struct error *err)
{
    struct run *run = history->run;
    for (struct run *stored = catalog->stored.items; stored < catalog->stored.items + catalog->stored.count;
         stored++) {
        if (stored->row.id != id)
            continue;
        if (!catalog_load(catalog, stored, TRIALS_ALL, catalog->arena, err))
            return false;
        *repeated = true;
        run->row = stored->row;
        run->row.file = NULL;
        run->ceilings = stored->ceilings;
        run->with_nvcc = stored->with_nvcc;
        run->method.checked_on = stored->method.checked_on;
        run->warnings = stored->warnings;
        run->trials = stored->trials;
    }
    return true;
}

bool history_repeat(const struct history *history, struct arena *arena, bool *repeated, struct error *err)
{
    struct run *run = history->run;
    struct catalog catalog = {0};
    int64_t id = 0;
    *repeated = false;
    if (!history_uses_earlier_runs(history) || run->row.id)
        return true;
    if (!store_repeat_run(history->store, run, history->bundle, &id, err))
        return false;
    bool ok = !id || (catalog_open(&catalog, history->store, run->task.space, NULL, arena, err) &&
                      adopt(history, &catalog, id, repeated, err));
    catalog_close(&catalog);
    return ok;
}

bool history_open_catalog(const struct history *history, const struct run *present, struct catalog *catalog,
                          struct arena *arena, struct error *err)
{
    struct run placed = *present;
    return store_find_space(history->store, history->bundle, &placed.row.space_id, err) &&
           catalog_open(catalog, history->store, present->task.space, &placed, arena, err);
}

struct provenance provenance_new(const struct target *target, struct arena *arena)
{
    char started[sizeof "2000-01-01T00:00:00Z"];
    struct tm calendar;
    time_t now = time(NULL);
    strftime(started, sizeof started, "%FT%TZ", gmtime_r(&now, &calendar));
    const uint64_t moment[] = {clock_ns(), (uint64_t)now, (uint64_t)getpid()};
    return (struct provenance){
        .identity = key_join(key_of_text(target->uuid), key_of(moment, sizeof moment)).low,
        .started = arena_text(arena, started),
        .imported_from = "",
    };
}
