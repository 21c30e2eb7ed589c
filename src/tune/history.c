#include "tune/history.h"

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

bool history_save_run(const struct history *history, const struct plan *winner, struct error *err)
{
    return !history->store || store_save_run(history->store, history->run, history->bundle, winner, err);
}

bool history_repeat(const struct history *history, struct arena *arena, bool *repeated, struct error *err)
{
    struct run *run = history->run;
    struct runs stored;
    int64_t id = 0;
    *repeated = false;
    if (!history_uses_earlier_runs(history) || run->row.id)
        return true;
    if (!store_repeat_run(history->store, run, history->bundle, &id, err))
        return false;
    if (!id)
        return true;
    if (!store_list_runs(history->store, run->task.space, arena, &stored, err))
        return false;
    for (size_t i = 0; i < stored.count; i++) {
        if (stored.items[i].row.id != id)
            continue;
        *repeated = true;
        run->row.id = id;
        run->ceilings = stored.items[i].ceilings;
        run->method.checked_on = stored.items[i].method.checked_on;
        run->warnings = stored.items[i].warnings;
        return store_load_trials(history->store, run, arena, err);
    }
    return true;
}
