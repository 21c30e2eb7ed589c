#include "space/instance.h"

#include "space/buffers.h"
#include "space/function_plan.h"
#include "space/plan.h"
#include "space/plan_checks.h"
#include "space/surroundings.h"

#include <stdlib.h>

struct constraints {
    const struct expr **items;
    size_t count;
};

static struct constraints all_constraints(const struct spec *spec)
{
    return (struct constraints){spec->constraints, spec->constraint_count};
}

/* Those that are the same for every problem and GPU. */
static struct constraints fixed_constraints(const struct spec *spec, struct arena *arena)
{
    struct constraints fixed = {arena_new(arena, spec->constraint_count, sizeof(void *)), 0};
    for (size_t i = 0; i < spec->constraint_count; i++)
        if (!spec->constraints[i]->uses.problem && !spec->constraints[i]->uses.device)
            fixed.items[fixed.count++] = spec->constraints[i];
    return fixed;
}

static struct space *space_of(const struct spec *spec, const struct axis *axes,
                              struct constraints constraints, const struct value *problem,
                              const struct target *target, struct error *err)
{
    const struct bindings bindings = {.problem = problem, .device = target};
    return space_new(&spec->scope.parameters, axes, constraints.items, constraints.count, &bindings, err);
}

struct space *spec_space(const struct spec *spec, const struct value *problem, const struct target *target,
                         struct error *err)
{
    struct axis axes[NAME_LIMIT] = {{0}};
    for (size_t i = 0; i < spec->scope.parameters.count; i++)
        axes[i] = spec->parameters[i].chosen;
    return space_of(spec, axes, all_constraints(spec), problem, target, err);
}

/* Null if all hold. One that cannot be evaluated does not. */
static const struct expr *first_broken(const struct instance *instance, struct constraints constraints,
                                       const struct value *values)
{
    const struct bindings bindings = {values, instance->problems[0], instance->target, 0};
    for (size_t i = 0; i < constraints.count; i++) {
        bool holds = false;
        if (!expr_truth(constraints.items[i], &bindings, &holds, &(struct error){0}) || !holds)
            return constraints.items[i];
    }
    return NULL;
}

struct baseline {
    const struct value *values;
    const struct expr *broken; /* null if it is valid */
};

/* The first valid values that agree with those the file gives. If there are none, the first of each axis. */
static bool find_baseline(struct instance *instance, bool as_written, struct constraints constraints,
                          struct baseline *baseline, struct error *err)
{
    const struct spec *spec = instance->spec;
    struct axis axes[NAME_LIMIT] = {{0}};
    struct value *first = arena_new(&instance->arena, spec->scope.parameters.count, sizeof *first);
    for (size_t i = 0; i < spec->scope.parameters.count; i++) {
        const struct parameter *parameter = &spec->parameters[i];
        axes[i] = as_written ? parameter->listed : parameter->chosen;
        if (parameter->baseline &&
            values_find(axes[i].values, axes[i].count, *parameter->baseline) < axes[i].count)
            axes[i] = (struct axis){parameter->baseline, 1};
        first[i] = axes[i].values[0];
    }
    *baseline = (struct baseline){first, first_broken(instance, constraints, first)};
    if (!baseline->broken)
        return true;
    struct space *space = space_of(spec, axes, constraints, instance->problems[0], instance->target, err);
    uint64_t point = 0;
    if (space && space_first(space, &point))
        *baseline = (struct baseline){space_values(space, point, &instance->arena), NULL};
    bool ok = space != NULL;
    space_free(space);
    return ok;
}

static const char *settings_text(struct instance *instance, const struct value *values)
{
    return values_format(&instance->arena, &instance->spec->scope.parameters, values, " ");
}

static bool refuse_empty_space(struct instance *instance, struct baseline first, struct error *err)
{
    error_write(err, ERROR_INPUT,
                instance->space->counted ? "%s: no point meets all the constraints"
                                         : "%s: gave up looking for a point that meets all the constraints",
                first.broken->place);
    return error_hint(err, "the first, %s, breaks `%.200s`", settings_text(instance, first.values),
                      first.broken->text);
}

/* The baseline that the user has in mind is the one that no problem or GPU has ruled out. */
static bool review_baseline(struct instance *instance, struct error *err)
{
    const struct spec *spec = instance->spec;
    struct baseline meant;
    if (!find_baseline(instance, false, fixed_constraints(spec, &instance->arena), &meant, err))
        return false;
    /* Where only --set has ruled the given baseline out, the first valid point replaces it. */
    if (meant.broken)
        return instance->written_baseline_valid || !spec->baseline_place ||
               error_set(err, ERROR_INPUT, "%s: the baseline, %s, breaks the constraint `%.200s`",
                         spec->baseline_place, settings_text(instance, meant.values), meant.broken->text);
    const struct expr *broken = first_broken(instance, all_constraints(spec), meant.values);
    if (broken)
        instance->baseline_warning = arena_printf(
            &instance->arena,
            "the baseline, %s, is not valid here, as it breaks `%.200s`. The speed-up is over %s in its "
            "place",
            settings_text(instance, meant.values), broken->text,
            settings_text(instance, space_values(instance->space, instance->baseline, &instance->arena)));
    return true;
}

static bool choose_baselines(struct instance *instance, struct error *err)
{
    const struct spec *spec = instance->spec;
    struct baseline chosen, written;
    if (!find_baseline(instance, false, all_constraints(spec), &chosen, err) ||
        !find_baseline(instance, !spec->set_moves_reference, all_constraints(spec), &written, err))
        return false;
    instance->written_baseline = written.values;
    instance->written_baseline_valid = !written.broken;
    if (!chosen.broken)
        space_point_of(instance->space, chosen.values, &instance->baseline);
    else if (!space_first(instance->space, &instance->baseline))
        return refuse_empty_space(instance, chosen, err);
    return review_baseline(instance, err);
}

static void add_size(struct instance *instance, const struct size_spec *size)
{
    const struct texts *names = &instance->spec->scope.problem;
    struct value *problem =
        arena_copy(&instance->arena, instance->problems[0], names->count * sizeof *problem);
    struct texts settings = {0};
    for (size_t i = 0; i < names->count; i++) {
        if (size->given >> i & 1) {
            problem[i] = size->values[i];
            texts_add(&settings, &instance->arena,
                      arena_printf(&instance->arena, "%s=%s", names->items[i],
                                   value_format(&instance->arena, problem[i])));
        }
    }
    for (size_t i = 0; i < instance->size_count; i++)
        if (key_equal(values_key(problem, names->count), values_key(instance->problems[i], names->count)))
            return;
    instance->workloads[instance->size_count].label = texts_join(&settings, &instance->arena, " ");
    instance->problems[instance->size_count++] = problem;
}

/* Returns false. */
static bool hint_at_size(const struct workload *workload, struct error *err)
{
    if (workload->label[0] && !err->hint[0])
        error_write_hint(err, "that is at the also_at size %s", workload->label);
    return false;
}

static bool build_reference(const struct spec *spec, const struct bindings *bindings, bool is_tuned_size,
                            struct arena *arena, struct workload *workload, struct error *err)
{
    if (spec->function.path || (spec->function.fingerprint && is_tuned_size))
        return function_plan_build(spec, bindings, arena, workload, err);
    return plan_build(spec, &spec->reference, workload, bindings, arena, &workload->reference, err);
}

static bool build_workload(struct instance *instance, size_t size, struct error *err)
{
    const struct spec *spec = instance->spec;
    struct workload *workload = &instance->workloads[size];
    struct arena *arena = &instance->arena;
    const struct bindings bindings = {instance->written_baseline, instance->problems[size], instance->target,
                                      0};
    if (!buffers_build(spec, &bindings, size == 0, arena, workload, err) ||
        !surroundings_build(spec, &bindings, arena, workload, err) ||
        !plan_build(spec, &spec->setup, workload, &bindings, arena, &workload->setup, err))
        return false;
    if (workload_needs_reference(workload) &&
        !build_reference(spec, &bindings, size == 0, arena, workload, err))
        return false;
    workload->work_unit = spec->work_unit;
    if (spec->work_bytes && !expr_real(spec->work_bytes, &bindings, &workload->work_bytes, err))
        return false;
    return !spec->work_flops || expr_real(spec->work_flops, &bindings, &workload->work_flops, err);
}

struct instance *instance_new(const struct spec *spec, const struct value *problem,
                              const struct target *target, struct error *err)
{
    /* Its kernel is half read, and may refer to problem entries that were taken back. */
    if (spec->unusable.kind) {
        *err = spec->unusable;
        return NULL;
    }
    struct instance *instance = memory_new(1, sizeof *instance);
    *instance = (struct instance){.spec = spec, .target = target, .size_count = 1};
    instance->problems = arena_new(&instance->arena, 1 + spec->also_at_count, sizeof(void *));
    instance->workloads = arena_new(&instance->arena, 1 + spec->also_at_count, sizeof *instance->workloads);
    instance->problems[0] = problem;
    instance->workloads[0].label = "";
    for (size_t i = 0; i < spec->also_at_count; i++)
        add_size(instance, &spec->also_at[i]);
    instance->space = spec_space(spec, problem, target, err);
    bool ok = instance->space && choose_baselines(instance, err);
    for (size_t size = 0; ok && size < instance->size_count; size++)
        ok = build_workload(instance, size, err) || hint_at_size(&instance->workloads[size], err);
    if (ok)
        return instance;
    instance_free(instance);
    return NULL;
}

void instance_free(struct instance *instance)
{
    if (!instance)
        return;
    space_free(instance->space);
    arena_free(&instance->arena);
    free(instance);
}

static bool build_plan(const struct instance *instance, size_t size, const struct value *values,
                       struct arena *arena, struct plan *plan, struct result *result, struct error *err)
{
    const struct spec *spec = instance->spec;
    const struct bindings bindings = {values, instance->problems[size], instance->target, 0};
    const struct expr *broken = NULL;
    struct result ignored = {0};
    if (size && !spec_broken_constraint(spec, &bindings, &broken, err))
        return false;
    if (broken)
        return true;
    if (!plan_build(spec, &spec->steps, &instance->workloads[size], &bindings, arena, plan, err))
        return false;
    /* Past the device's limits at the tuned size, the variant is skipped; at another, only that size is. */
    if (size == 0)
        plan_fits_device(plan, instance->target, arena, result);
    else if (!plan_fits_device(plan, instance->target, arena, &ignored))
        *plan = (struct plan){0};
    return true;
}

bool instance_variant(const struct instance *instance, const struct value *values, struct arena *arena,
                      struct variant *variant, struct result *result, struct error *err)
{
    *result = (struct result){0};
    variant->plan_count = instance->size_count;
    variant->plans = arena_new(arena, variant->plan_count, sizeof *variant->plans);
    for (size_t size = 0; size < instance->size_count && result->outcome == OUTCOME_OK; size++) {
        if (build_plan(instance, size, values, arena, &variant->plans[size], result, err))
            continue;
        hint_at_size(&instance->workloads[size], err);
        if (!err->hint[0])
            error_write_hint(err, "that happens at %s",
                             values_format(arena, &instance->spec->scope.parameters, values, " "));
        return false;
    }
    return true;
}
