#include "measure/reference.h"

#include "space/plan_checks.h"

#include <stdlib.h>

/* Part of every result key: raise it when a change makes stored times or verdicts incomparable. */
enum { MEASURING_METHOD = 2 };

struct reference {
    struct session *session;
    const struct instance *instance;
    struct arena *arena;
    struct candidate *variant;  /* may be null */
    struct workload *workloads; /* the instance's, with the variant's plans as their references */
    struct compilation compilation;
    uint64_t unchecked_sizes; /* a bit for each */
    struct key conditions;
    struct checker *checker;
};

static bool lacks_reference(const struct workload *workload)
{
    return workload_needs_reference(workload) && !workload->reference.present;
}

bool reference_needs_variant(const struct instance *instance)
{
    for (size_t size = 0; size < instance->size_count; size++)
        if (lacks_reference(&instance->workloads[size]))
            return true;
    return false;
}

static void adopt_variant(struct reference *reference)
{
    for (size_t size = 0; size < reference->instance->size_count; size++) {
        struct workload *workload = &reference->workloads[size];
        if (!lacks_reference(workload))
            continue;
        workload->reference = reference->variant->variant.plans[size];
        if (!workload->reference.present)
            reference->unchecked_sizes |= UINT64_C(1) << size;
    }
}

/* A stored result is reused only if all of this is the same, as well as the variant's code and launches. */
static struct key conditions_key(const struct reference *reference, uint64_t seed)
{
    const struct task task = session_task(reference->session, reference->instance);
    const struct target *target = &task.target;
    const uint64_t numbers[] = {MEASURING_METHOD,
                                (uint64_t)target->arch,
                                (uint64_t)target->sms,
                                (uint64_t)target->cuda_version,
                                seed,
                                mode_rank(task.mode)};
    struct key gpu = key_join(key_of_text(target->name), key_of_text(target->driver));
    struct key compilers = session_toolchain(reference->session)->key;
    struct key key = key_join(key_of(numbers, sizeof numbers), gpu);
    for (size_t size = 0; size < reference->instance->size_count; size++)
        key = key_join(key, workload_key(&reference->workloads[size], compilers));
    return key;
}

static struct key result_key(const struct reference *reference, const struct variant *variant)
{
    return key_join(reference->conditions, variant_key(variant, session_toolchain(reference->session)->key));
}

static bool has_failed_variant(const struct reference *reference)
{
    return reference->variant && reference->variant->trial.result.outcome != OUTCOME_OK;
}

struct reference *reference_new(struct session *session, const struct instance *instance,
                                const struct value *variant, uint64_t seed, struct arena *arena,
                                struct error *err)
{
    struct reference *reference = memory_new(1, sizeof *reference);
    *reference = (struct reference){
        .session = session,
        .instance = instance,
        .arena = arena,
        .workloads = arena_copy(arena, instance->workloads, instance->size_count * sizeof(struct workload)),
    };
    reference->checker =
        checker_new(&(struct checker_setup){session, instance, reference->workloads, seed, arena});
    if (variant && reference_needs_variant(instance)) {
        reference->variant = candidate_new(session, instance, variant, arena, err);
        if (!reference->variant) {
            reference_free(reference);
            return NULL;
        }
        if (!has_failed_variant(reference))
            adopt_variant(reference);
    }
    reference->conditions = conditions_key(reference, seed);
    if (reference->variant)
        reference->variant->trial.key = result_key(reference, &reference->variant->variant);
    if (has_failed_variant(reference))
        return reference;
    for (size_t size = 0; size < instance->size_count; size++)
        compilation_add_workload(&reference->compilation, session_pool(session), &reference->workloads[size]);
    return reference;
}

void reference_free(struct reference *reference)
{
    if (!reference)
        return;
    compilation_release(&reference->compilation, session_pool(reference->session));
    candidate_free(reference->variant);
    checker_free(reference->checker);
    free(reference);
}

const struct trial *reference_variant(const struct reference *reference)
{
    return reference->variant ? &reference->variant->trial : NULL;
}

struct checker *reference_checker(const struct reference *reference)
{
    return reference->checker;
}

struct key reference_conditions(const struct reference *reference)
{
    return reference->conditions;
}

static bool is_unchecked(const struct reference *reference, size_t size)
{
    return reference->unchecked_sizes >> size & 1;
}

void reference_warn_of_unchecked_sizes(const struct reference *reference, struct texts *warnings)
{
    for (size_t size = 0; size < reference->instance->size_count; size++)
        if (is_unchecked(reference, size))
            texts_add_once(
                warnings, reference->arena,
                arena_printf(
                    reference->arena,
                    "nothing is checked at %s: the variant that serves as the reference is not valid there",
                    reference->workloads[size].label));
}

struct candidate *reference_new_candidate(const struct reference *reference, const struct value *values,
                                          struct error *err)
{
    struct candidate *candidate =
        candidate_new(reference->session, reference->instance, values, reference->arena, err);
    if (!candidate)
        return NULL;
    for (size_t size = 1; size < candidate->variant.plan_count; size++)
        if (is_unchecked(reference, size))
            candidate->variant.plans[size] = (struct plan){0};
    candidate->trial.key = result_key(reference, &candidate->variant);
    return candidate;
}

/* `role` names the plan in the error. */
static bool check_plan(const struct reference *reference, const struct plan *plan, const char *role,
                       const char *label, struct error *err)
{
    const struct target *target = session_target(reference->session);
    struct result result = {0};
    if (!plan_check_signatures(plan, err))
        return false;
    if (plan_fits_device(plan, target, reference->arena, &result) &&
        plan_fits_kernels(plan, target, reference->arena, &result))
        return true;
    return error_set(err, ERROR_INPUT, "%s: the %s cannot be launched%s%s: %s", plan->steps[0].place, role,
                     label[0] ? " at " : "", label, result.reason);
}

static bool compile_workloads(struct reference *reference, struct error *err)
{
    if (!session_wait_for(reference->session, &reference->compilation, err))
        return false;
    const struct image *failure = compilation_failure(&reference->compilation);
    if (failure) {
        error_write(
            err, ERROR_INPUT, "%s%s",
            failure->source_at_fault ? "" : "the reference or setup does not compile: ", failure->reason);
        return error_hint(err, "%s", failure->hint ? failure->hint : "");
    }
    for (size_t size = 0; size < reference->instance->size_count; size++) {
        const struct workload *workload = &reference->workloads[size];
        if (!check_plan(reference, &workload->setup, "setup", workload->label, err))
            return false;
        if (!reference->variant &&
            !check_plan(reference, &workload->reference, "reference", workload->label, err))
            return false;
    }
    return true;
}

bool reference_compile(struct reference *reference, struct result *failure, struct error *err)
{
    *failure = (struct result){0};
    if (reference->variant && !candidate_compile(reference->variant, err))
        return false;
    if (!has_failed_variant(reference))
        return compile_workloads(reference, err);
    *failure = reference->variant->trial.result;
    return candidate_check_source(reference->variant, reference->instance, err);
}

bool reference_load(struct reference *reference, uint64_t seed, struct result *failure,
                    struct texts *warnings, struct error *err)
{
    return reference_compile(reference, failure, err) &&
           (failure->outcome != OUTCOME_OK || checker_load(reference->checker, seed, failure, warnings, err));
}

bool reference_error(const struct result *failure, const char *when, struct error *err)
{
    error_write(err, failure->outcome == OUTCOME_SKIPPED ? ERROR_MACHINE : ERROR_INPUT,
                "the reference failed%s (%s): %s", when, outcome_name(failure->outcome), failure->reason);
    if (failure->outcome == OUTCOME_TIMED_OUT)
        error_write_hint(err, "allow it longer with --timeout");
    return false;
}
