#include "api/binding.h"

#include "api/expectations.h"
#include "space/arguments.h"

static bool bind_buffer(struct spec *spec, const struct interface *interface, const struct call *call,
                        size_t index, uint8_t alignment, struct error *err)
{
    struct buffer_spec *buffer = &spec->buffers[index];
    const int32_t slot = interface->origins[index].slot;
    if (slot == NONE)
        return true;
    const bool is_counted = call->arrays && interface->slots[slot].passing == PASS_ARRAY;
    if (buffer->has_live_count && !is_counted)
        return refuse_without_caller(buffer->place, buffer->name, "count", err);
    const struct array_facts facts = is_counted ? call->arrays[slot] : (struct array_facts){0};
    buffer->bound = (struct bound_buffer){true, facts.count * scalar_bytes(facts.scalar), alignment};
    if (buffer->has_live_count && buffer->role == ROLE_SCRATCH)
        buffer->count = expr_constant(&spec->arena, value_integer((int64_t)facts.count), buffer->place);
    return true;
}

/* Each step has its own copy of the arguments that it names. */
static void bind_value(struct spec *spec, size_t slot, const void *bytes)
{
    const struct steps *lists[] = {&spec->steps, &spec->setup, &spec->reference};
    spec->arguments[slot].bound = bytes;
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        for (size_t i = 0; i < lists[list]->count; i++) {
            const struct step_spec *step = &lists[list]->items[i];
            for (size_t k = 0; k < step->argument_count; k++)
                if (step->arguments[k].place == spec->arguments[slot].place)
                    ((struct argument_spec *)step->arguments)[k].bound = bytes;
        }
    }
}

/* What follows the sizes must go on doing so at the `also_at` sizes. A size of 2^63 or more is negative here.
 */
static bool takes_callers_bytes(const struct spec *spec, const struct slot *slot, const struct call *call)
{
    if (slot->passing == PASS_SIZE)
        return slot->type.scalar == SCALAR_UINT64 && call->problem[slot->entry].integer < 0;
    return slot->passing == PASS_VALUE && !(slot->follows_sizes && spec->also_at_count);
}

bool binding_apply(struct spec *spec, const gputune_kernel *kernel, const struct call *call,
                   struct error *err)
{
    const struct interface *interface = &kernel->interface;
    uint8_t alignments[ARGUMENT_LIMIT];
    if (!call_check_complete(interface, call, err))
        return false;
    const struct expectation *expectations = expectations_build(interface, call->problem, &spec->arena, err);
    if (!expectations || !call_check(interface, expectations, call, err))
        return false;
    call_alignments(interface, call, alignments);
    spec->is_bound = true;
    spec->live_alignments = alignments_text(spec, alignments, &spec->arena);
    if (kernel->function.description)
        spec->function = kernel->function;
    for (size_t i = 0; i < spec->argument_count; i++)
        if (call->arguments[i] && takes_callers_bytes(spec, &interface->slots[i], call))
            bind_value(spec, i, call->arguments[i]);
    for (size_t i = 0; i < spec->buffer_count; i++)
        if (!bind_buffer(spec, interface, call, i, alignments[i], err))
            return false;
    return true;
}
