#include "measure/session.h"

#include "base/stats.h"
#include "space/plan_checks.h"

#include <math.h>

enum { ROUNDS = 15, RACING_TIME_NS = 500000000 };

bool lab_open(struct lab *lab, uint64_t compile_timeout_ns)
{
    const struct spec *spec = lab->spec;
    if (!toolchain_choose(&lab->toolchain, lab->target, spec->compiler == COMPILER_NVCC, lab->arena,
                          lab->err) ||
        !(lab->instance = instance_new(spec, spec_problem(spec, 0, lab->arena), lab->target, lab->err)))
        return false;
    lab->pool = pool_new(&lab->toolchain, 0, compile_timeout_ns);
    return true;
}

void lab_close(struct lab *lab)
{
    compilation_release(&lab->order, lab->pool);
    pool_free(lab->pool);
    instance_free(lab->instance);
}

bool lab_find_run(struct lab *lab, struct store *store, const struct run **run)
{
    const struct spec *spec = lab->spec;
    struct key problem = values_key(lab->instance->problems[0], spec->scope.problem.count);
    struct run *runs = NULL;
    size_t count = 0;
    *run = NULL;
    if (!store_list_runs(store, spec->name, lab->arena, &runs, &count, lab->err))
        return false;
    for (size_t i = 0; i < count && !*run; i++) {
        struct bundle stored = {0};
        if (!runs[i].finished || runs[i].provenance.is_foreign ||
            !text_equal(runs[i].task.target.name, lab->target->name) ||
            !key_equal(values_key(runs[i].task.problem, runs[i].task.problem_names.count), problem))
            continue;
        if (!store_load_files(store, &runs[i], lab->arena, &stored.files, &stored.file_count, lab->err))
            return false;
        if (!key_equal(bundle_key(&stored), bundle_key(&spec->bundle)) ||
            runs[i].trials.parameter_names.count != spec->scope.parameters.count)
            continue;
        if (!store_load_trials(store, &runs[i], lab->arena, lab->err))
            return false;
        *run = &runs[i];
    }
    return true;
}

bool lab_plan(struct lab *lab, const struct value *values, struct plan *plan)
{
    struct variant variant;
    struct result result;
    if (!instance_variant(lab->instance, values, lab->arena, &variant, &result, lab->err))
        return false;
    *plan = variant.plans[0];
    return result.outcome == OUTCOME_OK ||
           error_set(lab->err, ERROR_ANSWER, "the variant cannot be launched: %s", result.reason);
}

struct plan lab_copy_plan(struct lab *lab, struct plan plan)
{
    plan.units = arena_copy(lab->arena, plan.units, plan.unit_count * sizeof *plan.units);
    plan.images = arena_new(lab->arena, plan.unit_count, sizeof(void *));
    for (size_t i = 0; i < plan.unit_count; i++)
        plan.units[i] = unit_copy(&plan.units[i], lab->arena);
    return plan;
}

const char *lab_compile_failure(struct lab *lab, const struct plan *plan)
{
    for (size_t i = 0; i < plan->unit_count; i++)
        if (!plan->images[i]->built)
            return arena_printf(lab->arena, "it does not compile: %s", plan->images[i]->reason);
    return NULL;
}

bool lab_compile(struct lab *lab, struct plan stand_in)
{
    struct workload *workload = lab->instance->workloads;
    size_t optional = lab->order.count;
    if (!workload->reference.present && workload_needs_reference(workload))
        workload->reference = lab_copy_plan(lab, stand_in);
    lab->helpers = helpers_plan(lab->target->arch, lab->arena);
    compilation_add_plan(&lab->order, lab->pool, &lab->helpers);
    compilation_add_workload(&lab->order, lab->pool, workload);
    if (!compilation_wait(&lab->order, lab->pool, lab->err))
        return false;
    const struct image *failure =
        compilation_failure(&(struct compilation){lab->order.images + optional, lab->order.count - optional});
    if (failure)
        return error_set(lab->err, ERROR_INPUT, "it does not compile: %s", failure->reason);
    return plan_check_signatures(&workload->reference, lab->err) &&
           plan_check_signatures(&workload->setup, lab->err);
}

bool lab_load(struct lab *lab, struct worker *worker, bool warm_l2)
{
    const struct load_request load = {lab->instance->workloads, 1, 1, warm_l2};
    struct result result;
    return worker_equip(worker, &lab->helpers, lab->err) &&
           worker_load(worker, &load, lab->arena, &result, &(struct texts){0}, lab->err) &&
           (result.outcome == OUTCOME_OK ||
            error_set(lab->err, ERROR_ANSWER, "the reference failed: %s", result.reason));
}

bool lab_enter(struct lab *lab, struct worker *worker, struct plan *plan, struct race_request *race,
               struct result *result)
{
    const struct trial_request trial = {.variant = {plan, 1}, .timed = true};
    *result = (struct result){.outcome = OUTCOME_COMPILE_FAILED, .reason = lab_compile_failure(lab, plan)};
    if (!result->reason && (!plan_check_signatures(plan, lab->err) ||
                            !worker_trial(worker, &trial, lab->arena, result, lab->err)))
        return false;
    if (result->outcome == OUTCOME_OK)
        race->racers[race->count++] =
            (struct racer){*plan, (uint32_t)fmax(1, fmin(ROUNDS, RACING_TIME_NS / result->cost))};
    return true;
}

bool lab_race(struct lab *lab, struct worker *worker, struct race_request *race, struct race_reply *reply)
{
    struct result result;
    size_t culprit = 0;
    race->rounds = ROUNDS;
    return worker_race(worker, race, lab->arena, reply, &result, &culprit, lab->err) &&
           (result.outcome == OUTCOME_OK ||
            error_set(lab->err, ERROR_ANSWER, "the variant failed: %s", result.reason));
}
