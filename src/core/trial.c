#include "core/trial.h"

double trial_cost(const struct trial *trial)
{
    return trial->final.samples ? trial->final.median : result_cost(&trial->result);
}

double trial_time_ns(const struct trial *trial)
{
    return trial->final.samples ? trial->final.median : trial->result.metrics[METRIC_TIME_NS];
}

void trials_add(struct trials *trials, struct arena *arena, const struct trial *trial)
{
    *ARENA_PUSH(arena, trials->items, trials->count) = *trial;
}

size_t trials_count_passed(const struct trials *trials)
{
    size_t passed = 0;
    for (size_t i = 0; i < trials->count; i++)
        passed += trials->items[i].result.outcome == OUTCOME_OK;
    return passed;
}
