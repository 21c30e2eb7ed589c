#include "space/plan.h"

#include "space/automatic.h"
#include "space/units.h"

static bool build_dimensions(const struct expr *const specs[3], const struct bindings *bindings,
                             int64_t sizes[3], struct error *err)
{
    for (int axis = 0; axis < 3; axis++) {
        sizes[axis] = 1;
        if (specs[axis] && !expr_size(specs[axis], bindings, &sizes[axis], err))
            return false;
    }
    return true;
}

static bool build_launch(const struct step_spec *spec, const struct bindings *bindings, struct launch *launch,
                         struct error *err)
{
    bool cooperative = false;
    bool ok = build_dimensions(spec->block, bindings, launch->block, err) &&
              build_dimensions(spec->grid, bindings, launch->grid, err) &&
              build_dimensions(spec->cluster, bindings, launch->cluster, err) &&
              (!spec->shared || expr_size(spec->shared, bindings, &launch->shared_bytes, err)) &&
              (!spec->cooperative || expr_truth(spec->cooperative, bindings, &cooperative, err));
    launch->cooperative = cooperative;
    return ok;
}

static bool build_carveout(const struct expr *given, const struct bindings *bindings, struct step *step,
                           struct error *err)
{
    struct value percent = value_integer(-1);
    if (given && !expr_evaluate(given, bindings, &percent, err))
        return false;
    if (given && (percent.kind != VALUE_INTEGER || percent.integer < -1 || percent.integer > 100))
        return error_set(err, ERROR_INPUT,
                         "%s: carveout is a percentage from 0 to 100, or -1 for the driver's choice",
                         given->place);
    step->has_carveout = percent.integer >= 0;
    step->carveout = percent.integer;
    return true;
}

bool step_build_launch(const struct step_spec *spec, const struct bindings *bindings, struct step *step,
                       struct error *err)
{
    return build_launch(spec, bindings, &step->launch, err) &&
           build_carveout(spec->carveout, bindings, step, err);
}

static bool same_settings(struct unit a, struct unit b)
{
    a.kernels = b.kernels = (struct texts){0};
    return key_equal(unit_key(&a, (struct key){0}), unit_key(&b, (struct key){0}));
}

/* Steps that differ only in their kernel share one compilation, unless it is rewritten. */
static void place_kernel(struct plan *plan, struct step *step, const struct unit *unit, const char *kernel,
                         struct arena *arena)
{
    while (step->unit < plan->unit_count &&
           (rewriting_has_choice(unit->rewriting) || !same_settings(plan->units[step->unit], *unit)))
        step->unit++;
    if (step->unit == plan->unit_count)
        *ARENA_PUSH(arena, plan->units, plan->unit_count) = *unit;
    struct texts *kernels = &plan->units[step->unit].kernels;
    step->kernel = (uint32_t)texts_find(kernels, kernel);
    if (step->kernel == kernels->count)
        texts_add(kernels, arena, kernel);
}

static void rewrite_launch(struct plan *plan, struct step *step, const struct unit *unit, struct arena *arena)
{
    struct error why;
    if (unit->source->compiler == COMPILER_CUBIN)
        plan->refusal =
            arena_printf(arena, "%s is machine code, and has no PTX to rewrite", unit->source->name);
    else if (!rewrite_step(unit->rewriting, step, &why))
        plan->refusal = arena_text(arena, why.message);
}

/* A captured buffer, which has an address, may lack an end that its launch never touched. */
static void refuse_unfit_maps(struct plan *plan, const struct argument *argument,
                              const struct workload *workload, struct arena *arena)
{
    for (size_t i = 0; i < argument->map_count; i++) {
        const struct buffer *buffer = &workload->buffers[argument->maps[i].buffer];
        const int granule = (int)tensor_map_granule(&argument->maps[i]);
        if (buffer->align && buffer->align < (uint32_t)granule)
            plan->refusal = arena_printf(
                arena, "the tensor map %s: %s is aligned to only %u bytes, and the driver needs %d",
                argument->name, buffer->name, buffer->align, granule);
        const double reach = tensor_map_reach(&argument->maps[i]);
        if (buffer->role != ROLE_SCRATCH && !buffer->address && reach > (double)buffer_bytes(buffer) &&
            !tensor_map_broken_rule(&argument->maps[i], arena))
            plan->refusal =
                arena_printf(arena, "the tensor map %s: it reaches %.0f bytes into %s, which has only %.0f",
                             argument->name, reach, buffer->name, (double)buffer_bytes(buffer));
    }
}

static bool build_kernel_step(const struct spec *spec, const struct step_spec *step_spec, bool tuned,
                              const struct workload *workload, const struct bindings *bindings,
                              struct arena *arena, struct plan *plan, struct error *err)
{
    struct step *step = &plan->steps[plan->step_count - 1];
    struct unit unit;
    const char *kernel = step_kernel_name(spec, step_spec, bindings, arena, err);
    if (!kernel || !step_unit(spec, step_spec, bindings, tuned, arena, &unit, err) ||
        !step_build_launch(step_spec, bindings, step, err))
        return false;
    step->argument_count = step_spec->argument_count;
    step->arguments = arena_new(arena, step->argument_count, sizeof *step->arguments);
    for (size_t i = 0; i < step->argument_count; i++) {
        if (!argument_build(&step_spec->arguments[i], bindings, arena, &step->arguments[i], err))
            return false;
        refuse_unfit_maps(plan, &step->arguments[i], workload, arena);
    }
    unit.rewriting = tuned ? automatic_rewriting(spec, bindings->parameters, step, workload, arena) : NULL;
    if (unit.rewriting)
        rewrite_launch(plan, step, &unit, arena);
    else if (tuned && spec->automatic.is_on && unit.source->compiler == COMPILER_PTX)
        unit.rewriting = arena_new(arena, 1, sizeof *unit.rewriting);
    place_kernel(plan, step, &unit, kernel, arena);
    return true;
}

bool step_build_memset(const struct step_spec *spec, enum scalar scalar, const struct bindings *bindings,
                       struct step *step, struct error *err)
{
    struct value value;
    step->is_memset = true;
    step->buffer = (uint32_t)spec->memset_buffer;
    return expr_evaluate(spec->memset_value, bindings, &value, err) &&
           (scalar_encode(scalar, value, &step->pattern, err) ||
            error_prefix(err, "%s: ", spec->memset_value->place));
}

static bool count_scratch(const struct spec *spec, const struct bindings *bindings, struct arena *arena,
                          struct plan *plan, struct error *err)
{
    plan->buffer_count = spec->buffer_count;
    plan->scratch_counts = arena_new(arena, plan->buffer_count, sizeof *plan->scratch_counts);
    for (size_t i = 0; i < spec->buffer_count; i++) {
        int64_t count = 0;
        if (spec->buffers[i].role == ROLE_SCRATCH &&
            !expr_size(spec->buffers[i].count, bindings, &count, err))
            return false;
        plan->scratch_counts[i] = (uint64_t)count;
    }
    return true;
}

bool plan_build(const struct spec *spec, const struct steps *steps, const struct workload *workload,
                const struct bindings *bindings, struct arena *arena, struct plan *plan, struct error *err)
{
    *plan = (struct plan){.present = steps->count > 0};
    for (size_t i = 0; i < steps->count; i++) {
        const struct step_spec *step_spec = &steps->items[i];
        bool wanted = true;
        if (step_spec->when && !expr_truth(step_spec->when, bindings, &wanted, err))
            return false;
        if (!wanted)
            continue;
        struct step *step = ARENA_PUSH(arena, plan->steps, plan->step_count);
        *step = (struct step){.name = step_spec->name, .place = step_spec->place};
        bool tuned = steps == &spec->steps;
        bool built =
            step_spec->kernel
                ? build_kernel_step(spec, step_spec, tuned, workload, bindings, arena, plan, err)
                : step_build_memset(step_spec, workload->buffers[step_spec->memset_buffer].type.scalar,
                                    bindings, step, err);
        if (!built)
            return false;
    }
    plan->images = arena_new(arena, plan->unit_count, sizeof(void *));
    return !plan->present || count_scratch(spec, bindings, arena, plan, err);
}

bool spec_broken_constraint(const struct spec *spec, const struct bindings *bindings,
                            const struct expr **broken, struct error *err)
{
    *broken = NULL;
    for (size_t i = 0; i < spec->constraint_count && !*broken; i++) {
        bool holds = false;
        if (!expr_truth(spec->constraints[i], bindings, &holds, err))
            return false;
        *broken = holds ? NULL : spec->constraints[i];
    }
    return true;
}
