#include "core/plan.h"

const struct kernel *step_kernel(const struct plan *plan, const struct step *step)
{
    return &plan->images[step->unit]->kernels[step->kernel];
}

static double thread_count(const struct launch *launch)
{
    double threads = 1;
    for (int axis = 0; axis < 3; axis++)
        threads *= (double)launch->block[axis] * (double)launch->grid[axis];
    return threads;
}

const struct launch *plan_main_launch(const struct plan *plan)
{
    const struct launch *largest = NULL;
    for (const struct step *step = plan->steps; step && step < plan->steps + plan->step_count; step++)
        if (!step->is_memset && (!largest || thread_count(&step->launch) > thread_count(largest)))
            largest = &step->launch;
    return largest;
}

void wire_argument_content(struct wire *wire, struct argument *argument)
{
    wire_blob(wire, &argument->bytes, &argument->size);
    WIRE_ITEMS(wire, argument->pointers, argument->pointer_count);
    switch (argument->kind) {
    case ARGUMENT_VALUE:
    case ARGUMENT_TEXTURE:
    case ARGUMENT_TENSOR_MAP:
        break;
    case ARGUMENT_STRUCT:
    case ARGUMENT_BUFFER:
    case ARGUMENT_POINTER:
        for (size_t i = 0; i < argument->pointer_count; i++)
            WIRE(wire, argument->pointers[i]);
        break;
    }
    for (size_t i = 0; i < argument->map_count; i++)
        WIRE(wire, argument->maps[i]);
}

void wire_argument(struct wire *wire, struct argument *argument)
{
    WIRE(wire, argument->kind);
    WIRE_ITEMS(wire, argument->maps, argument->map_count);
    wire_argument_content(wire, argument);
    WIRE_ITEMS(wire, argument->handles, argument->handle_count);
    for (size_t i = 0; i < argument->handle_count; i++)
        WIRE(wire, argument->handles[i]);
}

/* One of the two above: a message needs the kind's number, and a key must not hold it. */
typedef void argument_wirer(struct wire *wire, struct argument *argument);

static void wire_step(struct wire *wire, struct step *step, argument_wirer *wire_one)
{
    wire_text(wire, &step->name);
    WIRE(wire, step->is_memset);
    WIRE(wire, step->buffer);
    WIRE(wire, step->pattern);
    WIRE(wire, step->unit);
    WIRE(wire, step->kernel);
    WIRE(wire, step->launch);
    WIRE_ITEMS(wire, step->arguments, step->argument_count);
    for (size_t i = 0; i < step->argument_count; i++)
        wire_one(wire, &step->arguments[i]);
}

static void wire_launches(struct wire *wire, struct plan *plan, argument_wirer *wire_one)
{
    WIRE(wire, plan->present);
    WIRE_ITEMS(wire, plan->steps, plan->step_count);
    for (size_t i = 0; i < plan->step_count; i++)
        wire_step(wire, &plan->steps[i], wire_one);
    WIRE_ITEMS(wire, plan->scratch_counts, plan->buffer_count);
    for (size_t i = 0; i < plan->buffer_count; i++)
        WIRE(wire, plan->scratch_counts[i]);
}

static struct key launches_key(const struct plan *plan)
{
    struct wire wire = {0};
    wire_launches(&wire, (struct plan *)plan, wire_argument_content);
    for (size_t i = 0; i < plan->step_count; i++) {
        if (plan->steps[i].has_carveout) { /* only then, so that stored keys stay as they are */
            WIRE(&wire, i);
            WIRE(&wire, plan->steps[i].carveout);
        }
    }
    return wire_key(&wire);
}

struct key plan_key(const struct plan *plan, struct key toolchain)
{
    struct key key = plan_is_function(plan) ? plan->function : launches_key(plan);
    for (size_t i = 0; i < plan->unit_count; i++)
        key = key_join(key, unit_key(&plan->units[i], toolchain));
    return key;
}

struct key variant_key(const struct variant *variant, struct key toolchain)
{
    struct key key = {0};
    for (size_t i = 0; i < variant->plan_count; i++)
        key = key_join(key, plan_key(&variant->plans[i], toolchain));
    return key;
}

struct key variant_execution_key(const struct variant *variant)
{
    struct key key = {0};
    for (size_t p = 0; p < variant->plan_count; p++) {
        const struct plan *plan = &variant->plans[p];
        key = key_join(key, launches_key(plan));
        for (size_t i = 0; i < plan->step_count; i++) {
            const struct step *step = &plan->steps[i];
            if (!step->is_memset)
                key = key_join(key_join(key, plan->images[step->unit]->code_key),
                               key_of_text(step_kernel(plan, step)->symbol));
        }
    }
    return key;
}

void wire_plan(struct wire *wire, struct plan *plan)
{
    wire_launches(wire, plan, wire_argument);
    WIRE(wire, plan->function);
    for (size_t i = 0; i < plan->step_count; i++) {
        WIRE(wire, plan->steps[i].has_carveout);
        WIRE(wire, plan->steps[i].carveout);
    }
    wire_items(wire, &plan->images, &plan->unit_count, sizeof(void *));
    for (size_t i = 0; i < plan->unit_count; i++) {
        if (wire->arena)
            plan->images[i] = arena_new(wire->arena, 1, sizeof(struct image));
        wire_image_code(wire, (struct image *)plan->images[i]);
    }
}

void wire_variant(struct wire *wire, struct variant *variant)
{
    WIRE_ITEMS(wire, variant->plans, variant->plan_count);
    for (size_t i = 0; i < variant->plan_count; i++)
        wire_plan(wire, &variant->plans[i]);
}
