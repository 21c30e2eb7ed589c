#include "core/trial.h"

double trial_cost(const struct trial *trial)
{
    return trial->final.samples ? trial->final.median : result_cost(&trial->result);
}

bool trial_is_steady(const struct trial *trial)
{
    return trial->final.samples && trial->result.metrics[METRIC_STEADY_NS] > 0;
}

double trial_energy_nj(const struct trial *trial)
{
    return trial_is_steady(trial) ? trial_time_ns(trial) * trial->result.metrics[METRIC_WATTS] : 0;
}

double trial_time_ns(const struct trial *trial)
{
    if (trial_is_steady(trial))
        return trial->result.metrics[METRIC_STEADY_NS];
    return trial->final.samples ? trial->final.median : trial->result.metrics[METRIC_TIME_NS];
}

double trial_common_time_ns(const struct trial *trial)
{
    return trial_is_steady(trial) ? trial->result.metrics[METRIC_TIME_NS] : trial_time_ns(trial);
}

void trial_keep(struct trial *trial, size_t parameter_count, struct arena *arena)
{
    struct value *values = arena_copy(arena, trial->values, parameter_count * sizeof *values);
    for (size_t i = 0; i < parameter_count; i++)
        if (values[i].kind == VALUE_WORD)
            values[i].word = arena_text(arena, values[i].word);
    trial->values = values;
    trial->result.kernels = kernel_times_copy(trial->result.kernels, arena);
    if (trial->result.reason)
        trial->result.reason = arena_text(arena, trial->result.reason);
}

size_t trial_count_changes(const struct trials *trials, const struct trial *trial,
                           const struct trial *baseline)
{
    size_t changes = 0;
    for (size_t i = 0; i < trials->parameter_names.count; i++)
        changes += !value_equal(trial->values[i], baseline->values[i]);
    return changes;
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

size_t trials_count_disturbed(const struct trials *trials)
{
    size_t disturbed = 0;
    for (size_t i = 0; i < trials->count; i++)
        disturbed += trials->items[i].result.disturbed;
    return disturbed;
}
