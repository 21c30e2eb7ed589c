/* Chooses what variants are checked against, and puts it on the GPU. */
#include "space/plan_checks.h"
#include "tune/tuning.h"

#include <string.h>

/* Part of every result key: raise it when a change makes stored times or verdicts incomparable. */
enum { MEASURING_METHOD = 1 };

static struct key context_key(const struct tuning *tuning)
{
    const struct session *session = tuning->session;
    const struct target *target = &session->target;
    const uint64_t conditions[] = {MEASURING_METHOD,        (uint64_t)target->arch,
                                   (uint64_t)target->sms,   (uint64_t)target->cuda_version,
                                   session->settings->seed, session->settings->warm_l2};
    struct key key = key_join(key_of(conditions, sizeof conditions),
                              key_join(key_of_text(target->name), key_of_text(target->driver)));
    for (size_t size = 0; size < tuning->instance->size_count; size++)
        key = key_join(key, workload_key(&tuning->instance->workloads[size], session->toolchain.key));
    return key;
}

static bool check_plan(struct tuning *tuning, const struct workload *workload, const struct plan *plan)
{
    const struct target *target = &tuning->session->target;
    struct result result = {0};
    if (!plan_check_signatures(plan, tuning->err))
        return false;
    if (plan_fits_device(plan, target, tuning->arena, &result) &&
        plan_fits_kernels(plan, target, tuning->arena, &result))
        return true;
    return error_set(tuning->err, ERROR_INPUT, "%s: the %s cannot be launched%s%s: %s", plan->steps[0].place,
                     plan == &workload->reference ? "reference" : "setup", workload->label[0] ? " at " : "",
                     workload->label, result.reason);
}

static bool compile_stand_in(struct tuning *tuning)
{
    struct candidate *stand_in = tuning->stand_in;
    if (!candidate_compile(tuning, stand_in))
        return false;
    tuning->reference_failure = stand_in->trial.result;
    return true;
}

bool reference_compile(struct tuning *tuning)
{
    if (tuning->stand_in && !compile_stand_in(tuning))
        return false;
    if (tuning->reference_failure.outcome != OUTCOME_OK)
        return true;
    if (!tuning_wait(tuning, &tuning->workload_order))
        return false;
    const struct image *failure = compilation_failure(&tuning->workload_order);
    if (failure) {
        error_write(
            tuning->err, ERROR_INPUT, "%s%s",
            failure->source_at_fault ? "" : "the reference or setup does not compile: ", failure->reason);
        return error_hint(tuning->err, "%s", failure->hint ? failure->hint : "");
    }
    for (size_t size = 0; size < tuning->instance->size_count; size++) {
        const struct workload *workload = &tuning->instance->workloads[size];
        if (!check_plan(tuning, workload, &workload->setup) ||
            (!tuning->stand_in && !check_plan(tuning, workload, &workload->reference)))
            return false;
    }
    return true;
}

static bool equip(struct tuning *tuning)
{
    struct session *session = tuning->session;
    if (session->equipped)
        return true;
    if (!tuning_wait(tuning, &session->helpers_order))
        return false;
    const struct image *failure = compilation_failure(&session->helpers_order);
    if (failure)
        return error_set(tuning->err, ERROR_MACHINE, "%s cannot compile gputune's own kernels: %s",
                         session->toolchain.description, failure->reason);
    session->equipped = worker_equip(session->worker, &session->helpers, tuning->err);
    int driver_major = (int)session->target.cuda_version / 1000,
        driver_minor = (int)session->target.cuda_version % 1000 / 10;
    if (!session->equipped && session->toolchain.major > driver_major)
        error_write_hint(
            tuning->err,
            "the NVRTC in use is %d.%d, and the driver runs CUDA %d.%d at most. Upgrade the driver, or point "
            "GPUTUNE_NVRTC at an NVRTC %d",
            session->toolchain.major, session->toolchain.minor, driver_major, driver_minor, driver_major);
    return session->equipped;
}

bool reference_load(struct tuning *tuning, uint64_t seed)
{
    struct session *session = tuning->session;
    const struct load_request request = {tuning->instance->workloads, tuning->instance->size_count, seed,
                                         session->settings->warm_l2};
    struct result *failure = &tuning->reference_failure;
    struct texts warnings = {0};
    enum phase before = tuning->phase;
    tuning_enter(tuning, before == PHASE_FINAL ? PHASE_FINAL : PHASE_START);
    if (!reference_compile(tuning) || (failure->outcome == OUTCOME_OK && !equip(tuning)))
        return false;
    tuning_enter(tuning, before == PHASE_FINAL ? PHASE_FINAL : PHASE_REFERENCE);
    if (failure->outcome == OUTCOME_OK &&
        !worker_load(session->worker, &request, tuning->arena, failure, &warnings, tuning->err))
        return false;
    tuning_enter(tuning, before);
    tuning->loaded = failure->outcome == OUTCOME_OK;
    for (size_t i = 0; i < warnings.count && before != PHASE_FINAL; i++)
        tuning_warn(tuning, "%s", warnings.items[i]);
    if (tuning->loaded || (tuning->stand_in && before != PHASE_FINAL))
        return true;
    error_write(tuning->err, failure->outcome == OUTCOME_SKIPPED ? ERROR_MACHINE : ERROR_INPUT,
                "the reference failed%s (%s): %s",
                before == PHASE_FINAL ? " on the final round's new data" : "", outcome_name(failure->outcome),
                failure->reason);
    return failure->outcome == OUTCOME_TIMED_OUT ? error_hint(tuning->err, "allow it longer with --timeout")
                                                 : false;
}

static bool attempt_search(struct tuning *tuning)
{
    struct pool *pool = tuning->session->pool;
    compilation_release(&tuning->workload_order, pool);
    for (size_t size = 0; size < tuning->instance->size_count; size++)
        compilation_add_workload(&tuning->workload_order, pool, &tuning->instance->workloads[size]);
    tuning->context = context_key(tuning);
    tuning->run->method.conditions = tuning->context.low;
    return search_run(tuning);
}

static void adopt_stand_in(struct tuning *tuning)
{
    const struct candidate *stand_in = tuning->stand_in;
    for (size_t size = 0; size < tuning->instance->size_count; size++) {
        struct workload *workload = &tuning->instance->workloads[size];
        if (!workload_needs_reference(workload))
            continue;
        workload->reference = stand_in->variant.plans[size];
        if (!workload->reference.present) {
            tuning->dropped_sizes |= UINT64_C(1) << size;
            tuning_warn(
                tuning,
                "nothing is checked at %s: the variant that serves as the reference is not valid there",
                workload->label);
        }
    }
}

static void record_failed_stand_in(struct tuning *tuning)
{
    struct trial trial = tuning->stand_in->trial;
    trial.result = tuning->reference_failure;
    /* The run outlives the instance, which owns the baseline's values. */
    trial.values = arena_copy(tuning->arena, trial.values,
                              tuning->run->trials.parameter_names.count * sizeof *trial.values);
    if (!space_point_of(tuning->instance->space, trial.values, &trial.point) ||
        !space_contains(tuning->instance->space, trial.point))
        return;
    trial.is_baseline = trial.point == tuning->instance->baseline;
    map_put(&tuning->failed_points, key_of_number(trial.point), tuning->failed_stand_in_count);
    *ARENA_PUSH(tuning->arena, tuning->failed_stand_ins, tuning->failed_stand_in_count) = trial;
}

/* Leaves reference_failure set if these values will not do. */
static bool try_stand_in(struct tuning *tuning, const struct value *values, bool is_first)
{
    struct run *run = tuning->run;
    const char *settings = values_format(tuning->arena, &run->trials.parameter_names, values, " ");
    size_t warning_count = run->warnings.count;
    compilation_release(&tuning->workload_order, tuning->session->pool);
    candidate_free(tuning, tuning->stand_in);
    tuning->dropped_sizes = 0;
    if (!(tuning->stand_in = candidate_new(tuning, values)))
        return false;
    if (!is_first)
        tuning_warn(tuning,
                    "the baseline failed, so outputs were compared with those of %s, which nothing vouches "
                    "for. Give the "
                    "space a `verify: reference`, or a `baseline` that works",
                    settings);
    run->method.reference =
        is_first ? "the baseline variant" : arena_printf(tuning->arena, "the variant %s", settings);
    tuning->reference_failure = tuning->stand_in->trial.result;
    if (tuning->reference_failure.outcome == OUTCOME_OK) {
        adopt_stand_in(tuning);
        if (!attempt_search(tuning))
            return false;
    }
    if (tuning->reference_failure.outcome != OUTCOME_OK) {
        record_failed_stand_in(tuning);
        run->warnings.count = warning_count;
    }
    return true;
}

static bool search_with_stand_in(struct tuning *tuning)
{
    const struct instance *instance = tuning->instance;
    uint64_t limit = tuning->session->settings->max_evals;
    bool is_first = instance->written_baseline_valid;
    if (is_first && !try_stand_in(tuning, instance->written_baseline, true))
        return false;
    struct space_cursor cursor = {0};
    bool more = true, settled = is_first && tuning->reference_failure.outcome == OUTCOME_OK;
    for (uint64_t point = instance->baseline; more && !settled; point = cursor.point) {
        if (!map_find(&tuning->failed_points, key_of_number(point), NULL)) {
            if (!try_stand_in(tuning, space_values(instance->space, point, tuning->arena), !tuning->stand_in))
                return false;
            settled = tuning->reference_failure.outcome == OUTCOME_OK;
        }
        more = space_walk(instance->space, &cursor) && tuning_spent(tuning) < 1 &&
               (!limit || tuning->failed_stand_in_count < limit);
    }
    if (!settled) {
        tuning->run->method.reference = "nothing";
        tuning->run->trials.items = tuning->failed_stand_ins;
        tuning->run->trials.count = tuning->failed_stand_in_count;
    }
    return true;
}

bool reference_search(struct tuning *tuning)
{
    const struct steps *reference = &tuning->session->spec->reference;
    bool needed = false;
    for (size_t size = 0; size < tuning->instance->size_count; size++)
        needed |= workload_needs_reference(&tuning->instance->workloads[size]);
    if (!workload_needs_reference(&tuning->instance->workloads[0]))
        tuning->run->method.reference =
            tuning->session->spec->set_moves_reference ? "the reference arguments" : "the expected files";
    else if (reference->count)
        tuning->run->method.reference =
            reference->count == 1 && reference->items[0].kernel
                ? arena_printf(tuning->arena, "the reference kernel %s", reference->items[0].kernel)
                : "the reference's steps";
    if (!needed || reference->count || !tuning->session->worker)
        return attempt_search(tuning);
    const char *at_tuned_size = tuning->run->method.reference;
    bool ok = search_with_stand_in(tuning);
    tuning->run->method.reference = at_tuned_size[0] ? at_tuned_size : tuning->run->method.reference;
    return ok;
}
