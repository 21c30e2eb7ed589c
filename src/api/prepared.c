#include "api/prepared.h"

#include "api/loading.h"
#include "cuda/launching.h"
#include "space/arguments.h"
#include "space/fields.h"
#include "space/plan.h"
#include "space/plan_checks.h"
#include "space/surroundings.h"

#include <string.h>

/* Of the arguments of one step that have addresses written into them. */
enum { PATCHED_BYTES_LIMIT = 4096 };

static bool launches_nothing(const struct launch *launch)
{
    return !launch->grid[0] || !launch->grid[1] || !launch->grid[2];
}

bool prepared_is_empty(const struct interface *interface, const struct value *problem,
                       const struct target *target)
{
    const struct bindings bindings = {interface->first, problem, target, 0};
    const struct steps *steps = &interface->spec->steps;
    struct step step;
    struct error ignored;
    for (const struct step_spec *spec = steps->items; spec < steps->items + steps->count; spec++)
        if (!spec->kernel || !step_build_launch(spec, &bindings, &step, &ignored) ||
            !launches_nothing(&step.launch))
            return false;
    return true;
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
        patched_bytes += step->arguments[i].pointer_count ? step->arguments[i].size : 0;
    }
    return patched_bytes <= PATCHED_BYTES_LIMIT ||
           error_set(err, ERROR_INPUT,
                     "%s: the structs that point to scratch are larger than the limit of %d bytes",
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
    bool ok = from->kernel ? check_fits(&step.step, bindings->device, arena, err) &&
                                 plan_arguments(&step, interface, from, bindings, arena, err)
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

/* One call, while its steps are queued. */
struct queueing {
    const struct prepared *prepared;
    const struct interface *interface;
    const struct call *call;
    CUdeviceptr scratch;
};

static CUdeviceptr address_of(const struct queueing *queueing, size_t buffer)
{
    if (queueing->interface->origins[buffer].slot == NONE)
        return queueing->scratch + queueing->prepared->scratch_offsets[buffer];
    return call_address(queueing->interface, queueing->call, buffer);
}

/* The driver has no 64-bit memset, so that is two of 32 bits, each on every other word. */
static CUresult queue_memset(const struct queueing *queueing, const struct prepared_step *step)
{
    const CUdeviceptr start = address_of(queueing, step->step.buffer);
    const uint64_t pattern = step->step.pattern, count = step->fill_bytes / step->fill_stride;
    CUstream stream = queueing->call->stream;
    if (!count)
        return CUDA_SUCCESS;
    if (step->fill_stride == 1 || !pattern)
        return driver.cuMemsetD8Async(start, (unsigned char)pattern, step->fill_bytes, stream);
    if (step->fill_stride == 2)
        return driver.cuMemsetD16Async(start, (unsigned short)pattern, count, stream);
    if (step->fill_stride == 4)
        return driver.cuMemsetD32Async(start, (unsigned)pattern, count, stream);
    CUresult status = driver.cuMemsetD2D32Async(start, 8, (unsigned)pattern, 1, count, stream);
    return status ? status
                  : driver.cuMemsetD2D32Async(start + 4, 8, (unsigned)(pattern >> 32), 1, count, stream);
}

static const void *callers_value(const struct queueing *queueing, int32_t index)
{
    const struct slot *slot = &queueing->interface->slots[index];
    if (slot->passing == PASS_SIZE)
        return &queueing->call->problem[slot->entry].integer;
    const void *given = queueing->call->arguments[index];
    return given ? given : queueing->prepared->expectations[index].value.bytes;
}

/* An argument with addresses is copied to `*room`, which then moves on. */
static const void *own_value(const struct queueing *queueing, const struct argument *argument, char **room)
{
    if (!argument->pointer_count)
        return argument->bytes;
    char *bytes = memcpy(*room, argument->bytes, argument->size);
    *room += argument->size;
    for (const struct pointer *at = argument->pointers; at < argument->pointers + argument->pointer_count;
         at++)
        memcpy(bytes + at->offset, &(CUdeviceptr){address_of(queueing, at->buffer) + at->into},
               sizeof(CUdeviceptr));
    return bytes;
}

static CUresult queue_kernel(const struct queueing *queueing, const struct prepared_step *prepared)
{
    const struct step *step = &prepared->step;
    const void *arguments[ARGUMENT_LIMIT];
    _Alignas(CUdeviceptr) char patched[PATCHED_BYTES_LIMIT];
    char *room = patched;
    for (size_t i = 0; i < step->argument_count; i++)
        arguments[i] = prepared->slots[i] == NONE ? own_value(queueing, &step->arguments[i], &room)
                                                  : callers_value(queueing, prepared->slots[i]);
    if (prepared->sets_carveout)
        launching_set_carveout(prepared->function, step);
    return launching_queue(prepared->function, &step->launch, (void **)arguments, queueing->call->stream);
}

/* Scratch is allocated in the stream's order, so that launches in several streams or graphs never share it.
 */
bool prepared_launch(const struct prepared *prepared, const struct interface *interface,
                     const struct call *call, struct error *err)
{
    struct queueing queueing = {prepared, interface, call, 0};
    CUresult status = CUDA_SUCCESS;
    if (prepared->scratch_bytes)
        status = driver.cuMemAllocFromPoolAsync(&queueing.scratch, prepared->scratch_bytes, prepared->pool,
                                                call->stream);
    for (size_t i = 0; status == CUDA_SUCCESS && i < prepared->step_count; i++) {
        const struct prepared_step *step = &prepared->steps[i];
        status = step->step.is_memset ? queue_memset(&queueing, step) : queue_kernel(&queueing, step);
    }
    if (queueing.scratch)
        driver.cuMemFreeAsync(queueing.scratch, call->stream);
    return driver_require(status, "launch the winner", err);
}
