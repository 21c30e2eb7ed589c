#include "measure/candidate.h"

#include "space/plan_checks.h"

#include <stdlib.h>

struct candidate *candidate_new(struct session *session, const struct instance *instance,
                                const struct value *values, struct arena *results, struct error *err)
{
    struct candidate *candidate = memory_new(1, sizeof *candidate);
    struct trial *trial = &candidate->trial;
    candidate->session = session;
    candidate->results = results;
    trial->values = values;
    if (!instance_variant(instance, values, &candidate->arena, &candidate->variant, &trial->result, err)) {
        candidate_free(candidate);
        return NULL;
    }
    const struct launch *launch = plan_main_launch(&candidate->variant.plans[0]);
    if (launch)
        trial->launch = *launch;
    if (trial->result.reason)
        trial->result.reason = arena_text(results, trial->result.reason);
    return candidate;
}

static struct plan copy_plan(struct plan plan, struct arena *arena)
{
    plan.units = arena_copy(arena, plan.units, plan.unit_count * sizeof *plan.units);
    plan.images = arena_new(arena, plan.unit_count, sizeof(void *));
    for (size_t i = 0; i < plan.unit_count; i++)
        plan.units[i] = unit_copy(&plan.units[i], arena);
    return plan;
}

struct candidate *candidate_copy(const struct candidate *original)
{
    struct candidate *copy = memory_new(1, sizeof *copy);
    size_t plan_count = original->variant.plan_count;
    copy->session = original->session;
    copy->results = original->results;
    copy->trial = (struct trial){.values = original->trial.values, .launch = original->trial.launch};
    copy->variant = (struct variant){arena_new(&copy->arena, plan_count, sizeof(struct plan)), plan_count};
    for (size_t i = 0; i < plan_count; i++)
        copy->variant.plans[i] = copy_plan(original->variant.plans[i], &copy->arena);
    return copy;
}

void candidate_free(struct candidate *candidate)
{
    if (!candidate)
        return;
    compilation_release(&candidate->compilation, session_pool(candidate->session));
    arena_free(&candidate->arena);
    free(candidate);
}

void candidate_doubt_fit(struct candidate *candidate)
{
    struct plan *plan = candidate->variant.plans;
    for (size_t i = 0; i < plan->unit_count; i++)
        plan->units[i].hints.may_not_fit = true;
}

void candidate_abandon(struct candidate *candidate)
{
    compilation_abandon(&candidate->compilation, session_pool(candidate->session));
}

void candidate_start_compiling(struct candidate *candidate)
{
    if (!candidate->compilation.count)
        compilation_add_variant(&candidate->compilation, session_pool(candidate->session),
                                &candidate->variant);
}

bool candidate_is_compiled(struct candidate *candidate)
{
    return compilation_is_ready(&candidate->compilation, session_pool(candidate->session));
}

static void note_compile_failure(struct candidate *candidate, const struct image *image)
{
    if (image->hint)
        candidate->trial.advice = arena_text(candidate->results, image->hint);
    result_write_failure(&candidate->trial.result, candidate->results,
                         image->does_not_apply ? OUTCOME_SKIPPED : OUTCOME_COMPILE_FAILED, "%s",
                         image->reason);
}

bool candidate_inspect(struct candidate *candidate, struct error *err)
{
    const struct target *target = session_target(candidate->session);
    const struct image *failure = compilation_failure(&candidate->compilation);
    struct variant *variant = &candidate->variant;
    candidate->trial.build_ns = compilation_time_ns(&candidate->compilation);
    if (failure) {
        note_compile_failure(candidate, failure);
        return true;
    }
    for (size_t size = 0; size < variant->plan_count; size++)
        if (!plan_check_signatures(&variant->plans[size], err))
            return false;
    /* At an `also_at` size, a variant that cannot be launched is simply not checked. */
    for (size_t size = 1; size < variant->plan_count; size++)
        if (!plan_fits_kernels(&variant->plans[size], target, &candidate->arena, &(struct result){0}))
            variant->plans[size] = (struct plan){0};
    plan_fits_kernels(&variant->plans[0], target, candidate->results, &candidate->trial.result);
    candidate->trial.result.execution = variant_execution_key(variant);
    return true;
}

bool candidate_compile(struct candidate *candidate, struct error *err)
{
    if (candidate->trial.result.outcome != OUTCOME_OK)
        return true;
    candidate_start_compiling(candidate);
    return session_wait_for(candidate->session, &candidate->compilation, err) &&
           candidate_inspect(candidate, err);
}

bool candidate_check_source(const struct candidate *candidate, const struct instance *instance,
                            struct error *err)
{
    if (candidate->trial.result.outcome != OUTCOME_COMPILE_FAILED)
        return true;
    const struct image *image = compilation_failure(&candidate->compilation);
    size_t count = instance->spec->scope.parameters.count;
    bool is_written_baseline =
        key_equal(values_key(candidate->trial.values, count), values_key(instance->written_baseline, count));
    if (!image->source_at_fault || !is_written_baseline)
        return true;
    error_write(err, ERROR_INPUT, "%s", image->reason);
    return error_hint(err, "%s", image->hint);
}
