#include "space/plan_checks.h"
#include "tune/tuning.h"

#include <stdlib.h>

struct candidate *candidate_new(struct tuning *tuning, const struct value *values)
{
    struct candidate *candidate = memory_new(1, sizeof *candidate);
    struct trial *trial = &candidate->trial;
    trial->values = values;
    if (!instance_variant(tuning->instance, values, &candidate->arena, &candidate->variant, &trial->result,
                          tuning->err)) {
        candidate_free(tuning, candidate);
        return NULL;
    }
    for (size_t size = 1; size < candidate->variant.plan_count; size++)
        if (tuning->dropped_sizes >> size & 1)
            candidate->variant.plans[size] = (struct plan){0};
    const struct launch *launch = plan_main_launch(&candidate->variant.plans[0]);
    if (launch)
        trial->launch = *launch;
    if (trial->result.reason)
        trial->result.reason = arena_text(tuning->arena, trial->result.reason);
    trial->key = key_join(tuning->context, variant_key(&candidate->variant, tuning->session->toolchain.key));
    return candidate;
}

void candidate_free(struct tuning *tuning, struct candidate *candidate)
{
    if (!candidate)
        return;
    compilation_release(&candidate->order, tuning->session->pool);
    arena_free(&candidate->arena);
    free(candidate);
}

static bool note_compile_failure(struct tuning *tuning, struct candidate *candidate,
                                 const struct image *image)
{
    const struct texts *names = &tuning->run->trials.parameter_names;
    bool is_baseline = key_equal(values_key(candidate->trial.values, names->count),
                                 values_key(tuning->instance->written_baseline, names->count));
    /* A missing header or host code would fail every variant, so say it once. */
    if (image->source_at_fault && is_baseline) {
        error_write(tuning->err, ERROR_INPUT, "%s", image->reason);
        return error_hint(tuning->err, "%s", image->hint);
    }
    if (image->hint && !tuning->run->advice[0])
        tuning->run->advice = arena_text(tuning->arena, image->hint);
    result_write_failure(&candidate->trial.result, tuning->arena, OUTCOME_COMPILE_FAILED, "%s",
                         image->reason);
    return true;
}

bool candidate_inspect(struct tuning *tuning, struct candidate *candidate)
{
    const struct image *failure = compilation_failure(&candidate->order);
    struct variant *variant = &candidate->variant;
    if (failure)
        return note_compile_failure(tuning, candidate, failure);
    for (size_t size = 0; size < variant->plan_count; size++) {
        struct result passed_over = {0};
        if (!plan_check_signatures(&variant->plans[size], tuning->err))
            return false;
        if (size && !plan_fits_kernels(&variant->plans[size], &tuning->session->target, &candidate->arena,
                                       &passed_over))
            variant->plans[size] = (struct plan){0};
    }
    plan_fits_kernels(&variant->plans[0], &tuning->session->target, tuning->arena, &candidate->trial.result);
    candidate->trial.result.execution = variant_execution_key(variant);
    return true;
}

bool candidate_compile(struct tuning *tuning, struct candidate *candidate)
{
    if (candidate->trial.result.outcome != OUTCOME_OK)
        return true;
    if (!candidate->order.count)
        compilation_add_variant(&candidate->order, tuning->session->pool, &candidate->variant);
    return tuning_wait(tuning, &candidate->order) && candidate_inspect(tuning, candidate);
}
