#include "api/prepared.h"

#include "api/loading.h"
#include "cuda/launching.h"
#include "space/arguments.h"
#include "space/fields.h"
#include "space/plan.h"
#include "space/plan_checks.h"
#include "space/surroundings.h"
#include "space/units.h"

enum { COMBINATION_LIMIT = 1 << 20 };

static bool launches_nothing(const struct launch *launch)
{
    return !launch->grid[0] || !launch->grid[1] || !launch->grid[2];
}

static bool has_only_empty_grids(const struct steps *steps, const struct bindings *bindings)
{
    struct step step;
    struct error ignored;
    for (const struct step_spec *spec = steps->items; spec < steps->items + steps->count; spec++)
        if (!spec->kernel || !step_build_launch(spec, bindings, &step, &ignored) ||
            !launches_nothing(&step.launch))
            return false;
    return true;
}

/* It tries each combination of the parameters that shape a launch. Nearly always, the first settles it. */
bool prepared_is_empty(const struct interface *interface, const struct value *problem,
                       const struct target *target)
{
    const struct spec *spec = interface->spec;
    const uint64_t shaping = spec_launch_parameters(spec);
    struct value values[NAME_LIMIT];
    for (uint64_t combination = 0; combination < COMBINATION_LIMIT; combination++) {
        uint64_t rest = combination;
        for (size_t i = 0; i < spec->scope.parameters.count; i++) {
            const struct axis *axis = &spec->parameters[i].chosen;
            const uint64_t count = shaping >> i & 1 ? axis->count : 1;
            values[i] = axis->values[rest % count];
            rest /= count;
        }
        if (rest)
            return true;
        if (!has_only_empty_grids(&spec->steps, &(struct bindings){values, problem, target, 0}))
            break;
    }
    return false;
}

static bool measure_buffer(const struct buffer_spec *spec, const struct bindings *bindings,
                           struct arena *arena, struct buffer *buffer, struct error *err)
{
    int64_t count = 0;
    *buffer = (struct buffer){0};
    if (!spec->count || spec->planes)
        return error_set(err, ERROR_INPUT,
                         "%s: the library can clear only a buffer with a count and no planes", spec->place);
    bool ok =
        fields_lay_out(spec, bindings, arena, buffer, err) && expr_size(spec->count, bindings, &count, err);
    buffer->count = (uint64_t)count;
    return ok;
}

static bool plan_scratch(struct prepared *prepared, const struct interface *interface,
                         const struct bindings *bindings, struct error *err)
{
    const struct spec *spec = interface->spec;
    prepared->scratch_offsets = arena_new(&prepared->arena, spec->buffer_count, sizeof(uint64_t));
    prepared->scratch_bytes = 0;
    for (size_t i = 0; i < spec->buffer_count; i++) {
        struct buffer buffer;
        if (interface->origins[i].slot != NONE)
            continue;
        if (!measure_buffer(&spec->buffers[i], bindings, &prepared->arena, &buffer, err))
            return false;
        prepared->scratch_offsets[i] = prepared->scratch_bytes;
        prepared->scratch_bytes += round_up(buffer_bytes(&buffer), BUFFER_ALIGNMENT);
    }
    return true;
}

static bool plan_memset(struct prepared_step *prepared, const struct spec *spec, const struct step_spec *from,
                        const struct bindings *bindings, struct arena *arena, struct error *err)
{
    struct buffer buffer;
    if (!measure_buffer(&spec->buffers[from->memset_buffer], bindings, arena, &buffer, err))
        return false;
    prepared->fill_bytes = buffer_bytes(&buffer);
    prepared->fill_stride = scalar_bytes(buffer.type.scalar);
    return step_build_memset(from, buffer.type.scalar, bindings, &prepared->step, err);
}

static bool plan_arguments(struct prepared_step *prepared, const struct interface *interface,
                           const struct step_spec *from, const struct bindings *bindings, struct arena *arena,
                           struct error *err)
{
    struct step *step = &prepared->step;
    int32_t *slots = arena_new(arena, from->argument_count, sizeof *slots);
    size_t patched_bytes = 0;
    prepared->slots = slots;
    step->argument_count = from->argument_count;
    step->arguments = arena_new(arena, from->argument_count, sizeof *step->arguments);
    for (size_t i = 0; i < from->argument_count; i++) {
        slots[i] = interface_find_slot(interface, &from->arguments[i]);
        if (slots[i] != NONE && interface->slots[slots[i]].passing != PASS_OWN)
            continue;
        slots[i] = NONE;
        if (!argument_build(&from->arguments[i], bindings, arena, &step->arguments[i], err))
            return false;
        patched_bytes +=
            step->arguments[i].pointer_count || step->arguments[i].map_count ? step->arguments[i].size : 0;
    }
    return patched_bytes <= PATCHED_BYTES_LIMIT ||
           error_set(err, ERROR_INPUT,
                     "%s: the tensor maps and the structs that point to scratch are larger than the limit of "
                     "%d bytes",
                     from->place, PATCHED_BYTES_LIMIT);
}

static bool check_fits(struct step *step, const struct target *target, struct arena *arena, struct error *err)
{
    struct result result = {0};
    return plan_fits_device(&(struct plan){.steps = step, .step_count = 1}, target, arena, &result) ||
           error_set(err, ERROR_INPUT, "%s", result.reason);
}

static bool plan_step(struct prepared *prepared, const struct interface *interface,
                      const struct step_spec *from, const struct bindings *bindings, struct error *err)
{
    struct arena *arena = &prepared->arena;
    struct prepared_step step = {.step.name = from->name, .sets_carveout = from->carveout != NULL};
    bool is_wanted = true;
    if (from->when && !expr_truth(from->when, bindings, &is_wanted, err))
        return false;
    if (is_wanted && from->kernel && !step_build_launch(from, bindings, &step.step, err))
        return false;
    if (!is_wanted || (from->kernel && launches_nothing(&step.step.launch)))
        return true;
    bool ok = from->kernel ? plan_arguments(&step, interface, from, bindings, arena, err) &&
                                 check_fits(&step.step, bindings->device, arena, err)
                           : plan_memset(&step, interface->spec, from, bindings, arena, err);
    *ARENA_PUSH(arena, prepared->steps, prepared->step_count) = step;
    return ok;
}

bool prepared_plan(struct prepared *prepared, const struct interface *interface,
                   const struct bindings *bindings, struct error *why_not)
{
    const struct spec *spec = interface->spec;
    const struct expr *broken = NULL;
    prepared->step_count = 0;
    if (!spec_broken_constraint(spec, bindings, &broken, why_not))
        return false;
    if (broken)
        return error_set(why_not, ERROR_INPUT, "it breaks `%.200s`", broken->text);
    for (size_t i = 0; i < spec->steps.count; i++)
        if (!plan_step(prepared, interface, &spec->steps.items[i], bindings, why_not))
            return false;
    return plan_scratch(prepared, interface, bindings, why_not);
}

static const struct stored_image *image_of(const struct stored_winner *winner, const char *step)
{
    for (size_t i = 0; i < winner->image_count; i++)
        if (texts_contain(&winner->images[i].steps, step))
            return &winner->images[i];
    return NULL;
}

bool prepared_load(struct prepared *prepared, const struct spec *spec, const struct bindings *bindings,
                   const struct stored_winner *winner, const struct current *current, struct error *why_not,
                   struct error *err)
{
    struct limits limits = {0};
    for (size_t i = 0; i < prepared->step_count; i++) {
        struct prepared_step *step = &prepared->steps[i];
        const struct stored_image *image = image_of(winner, step->step.name);
        CUfunction function = NULL;
        if (step->step.is_memset)
            continue;
        if (image && !loading_find_function(image, &step->step, bindings->device, &function, err))
            return false;
        step->function = function;
        if (!function) {
            error_write(why_not, ERROR_INPUT,
                        image ? "its code does not run on this GPU" : "it lacks the code of a step");
            return true;
        }
    }
    if (prepared->scratch_bytes && !(prepared->pool = current_pool(current, err)))
        return false;
    return limits_build(spec, bindings, &limits, err) && launching_raise_limits(limits, err);
}
