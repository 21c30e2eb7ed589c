#include "space/plan.h"

#include "space/units.h"

#include <string.h>

enum { POINTER_BYTES = 8 };

struct layout {
    struct buf bytes;
    struct argument *argument;
    const struct bindings *bindings;
    struct arena *arena;
};

bool evaluate_type(const struct expr *expr, const struct bindings *bindings, struct type *type,
                   struct error *err)
{
    struct value name;
    if (!expr_evaluate(expr, bindings, &name, err))
        return false;
    if (name.kind != VALUE_WORD)
        return error_set(err, ERROR_INPUT, "%s: `%s` is not a type", expr->place, expr->text);
    return type_parse(name.word, type, err) || error_prefix(err, "%s: ", expr->place);
}

static bool find_alignment(const struct argument_spec *spec, const struct bindings *bindings,
                           uint32_t *alignment, struct error *err)
{
    struct type type = {SCALAR_UINT64, 1};
    for (size_t i = 0; i < spec->field_count; i++)
        if (!find_alignment(&spec->fields[i], bindings, alignment, err))
            return false;
    if (spec->type && !evaluate_type(spec->type, bindings, &type, err))
        return false;
    *alignment = spec->field_count ? *alignment : MAX(*alignment, type_alignment(type));
    return true;
}

static void add_zeros(struct buf *bytes, size_t count)
{
    memset(buf_extend(bytes, count), 0, count);
}

static bool add_values(struct layout *layout, const struct argument_spec *spec, struct error *err)
{
    struct type type;
    if (!evaluate_type(spec->type, layout->bindings, &type, err))
        return false;
    size_t count = spec->value_count == 1 ? type.lanes : spec->value_count;
    if (count % type.lanes)
        return error_set(err, ERROR_INPUT, "%s: %s has %zu values, and its type has %u components",
                         spec->place, spec->name, count, type.lanes);
    for (size_t i = 0; i < count; i++) {
        const struct expr *expr = spec->values[i % spec->value_count];
        struct value value;
        uint64_t bits = 0;
        if (!expr_evaluate(expr, layout->bindings, &value, err))
            return false;
        if (!scalar_encode(type.scalar, value, &bits, err))
            return error_prefix(err, "%s: the value of %s: ", expr->place, spec->name);
        buf_add(&layout->bytes, &bits, scalar_bytes(type.scalar));
    }
    /* 16-bit floats are structs to the compiler. */
    bool plain = count == 1 && !scalar_is_struct(type.scalar);
    layout->argument->kind = !plain                         ? PARAMETER_OPAQUE
                             : scalar_is_float(type.scalar) ? PARAMETER_FLOAT
                                                            : PARAMETER_INTEGER;
    return true;
}

static bool add_member(struct layout *layout, const struct argument_spec *spec, struct error *err)
{
    struct argument *argument = layout->argument;
    uint32_t alignment = 1;
    if (!find_alignment(spec, layout->bindings, &alignment, err))
        return false;
    add_zeros(&layout->bytes, -layout->bytes.size & (alignment - 1));
    if (spec->buffer >= 0) {
        int64_t into = 0;
        if (spec->offset && !expr_size(spec->offset, layout->bindings, &into, err))
            return false;
        *ARENA_PUSH(layout->arena, argument->pointers, argument->pointer_count) =
            (struct pointer){(uint32_t)layout->bytes.size, (uint32_t)spec->buffer, (uint64_t)into};
        add_zeros(&layout->bytes, POINTER_BYTES);
        argument->kind = PARAMETER_INTEGER;
        return true;
    }
    if (!spec->field_count)
        return add_values(layout, spec, err);
    for (size_t i = 0; i < spec->field_count; i++)
        if (!add_member(layout, &spec->fields[i], err))
            return false;
    add_zeros(&layout->bytes, -layout->bytes.size & (alignment - 1));
    argument->kind = PARAMETER_OPAQUE;
    return true;
}

bool argument_build(const struct argument_spec *spec, const struct bindings *bindings, struct arena *arena,
                    struct argument *argument, struct error *err)
{
    *argument = (struct argument){.name = spec->name, .place = spec->place};
    struct layout layout = {.argument = argument, .bindings = bindings, .arena = arena};
    bool ok = add_member(&layout, spec, err);
    argument->size = layout.bytes.size;
    argument->bytes = buf_finish(&layout.bytes, arena);
    return ok;
}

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

static bool same_settings(struct unit a, struct unit b)
{
    a.kernels = b.kernels = (struct texts){0};
    return key_equal(unit_key(&a, (struct key){0}), unit_key(&b, (struct key){0}));
}

/* Steps that differ only in their kernel share one compilation. */
static void place_kernel(struct plan *plan, struct step *step, const struct unit *unit, const char *kernel,
                         struct arena *arena)
{
    while (step->unit < plan->unit_count && !same_settings(plan->units[step->unit], *unit))
        step->unit++;
    if (step->unit == plan->unit_count)
        *ARENA_PUSH(arena, plan->units, plan->unit_count) = *unit;
    struct texts *kernels = &plan->units[step->unit].kernels;
    step->kernel = (uint32_t)texts_find(kernels, kernel);
    if (step->kernel == kernels->count)
        texts_add(kernels, arena, kernel);
}

static bool build_kernel_step(const struct spec *spec, const struct step_spec *step_spec, bool tuned,
                              const struct bindings *bindings, struct arena *arena, struct plan *plan,
                              struct error *err)
{
    struct step *step = &plan->steps[plan->step_count - 1];
    struct unit unit;
    const char *kernel = step_kernel_name(spec, step_spec, bindings, arena, err);
    if (!kernel || !step_unit(spec, step_spec, bindings, tuned, arena, &unit, err) ||
        !build_launch(step_spec, bindings, &step->launch, err))
        return false;
    place_kernel(plan, step, &unit, kernel, arena);
    step->argument_count = step_spec->argument_count;
    step->arguments = arena_new(arena, step->argument_count, sizeof *step->arguments);
    for (size_t i = 0; i < step->argument_count; i++)
        if (!argument_build(&step_spec->arguments[i], bindings, arena, &step->arguments[i], err))
            return false;
    return true;
}

static bool build_memset(const struct step_spec *spec, const struct workload *workload,
                         const struct bindings *bindings, struct step *step, struct error *err)
{
    struct value value;
    step->is_memset = true;
    step->buffer = (uint32_t)spec->memset_buffer;
    return expr_evaluate(spec->memset_value, bindings, &value, err) &&
           (scalar_encode(workload->buffers[step->buffer].type.scalar, value, &step->pattern, err) ||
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
        if (!(step_spec->kernel
                  ? build_kernel_step(spec, step_spec, steps == &spec->steps, bindings, arena, plan, err)
                  : build_memset(step_spec, workload, bindings, step, err)))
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
