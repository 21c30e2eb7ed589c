#include "core/workload.h"

bool buffer_is_input(const struct buffer *buffer)
{
    return buffer->role == ROLE_IN || buffer->role == ROLE_INOUT;
}

bool buffer_is_output(const struct buffer *buffer)
{
    return buffer->role == ROLE_OUT || buffer->role == ROLE_INOUT;
}

bool workload_needs_reference(const struct workload *workload)
{
    for (size_t i = 0; i < workload->buffer_count; i++)
        if (buffer_is_output(&workload->buffers[i]) && !workload->buffers[i].expect.path &&
            !workload->buffers[i].expect_like)
            return true;
    return false;
}

struct plan *workload_plan(struct workload *workload, size_t index)
{
    if (index == 0)
        return &workload->setup;
    if (index <= workload->buffer_count)
        return &workload->buffers[index - 1].fill.plan;
    return index == workload->buffer_count + 1 ? &workload->reference : NULL;
}

/* Leaves out paths, so that moving a project keeps its results. */
static void wire_buffer_content(struct wire *wire, struct buffer *buffer)
{
    wire_text(wire, &buffer->name);
    WIRE(wire, buffer->type);
    WIRE(wire, buffer->count);
    WIRE(wire, buffer->planes);
    WIRE(wire, buffer->symbol);
    WIRE(wire, buffer->role);
    WIRE(wire, buffer->fill.kind);
    WIRE(wire, buffer->fill.bits);
    WIRE(wire, buffer->fill.span);
    WIRE(wire, buffer->fill.low);
    WIRE(wire, buffer->fill.high);
    wire_argument(wire, &buffer->fill.data);
    WIRE(wire, buffer->fill.file.offset);
    WIRE(wire, buffer->fill.file.digest);
    WIRE(wire, buffer->fill.original);
    WIRE(wire, buffer->expect.offset);
    WIRE(wire, buffer->expect.digest);
    WIRE(wire, buffer->expect_like);
    WIRE(wire, buffer->tolerance);
    WIRE(wire, buffer->max_mismatches);
}

struct key workload_key(const struct workload *workload, struct key toolchain)
{
    struct wire wire = {0};
    for (size_t i = 0; i < workload->buffer_count; i++)
        wire_buffer_content(&wire, &workload->buffers[i]);
    struct key key = wire_key(&wire);
    const struct plan *plan = NULL;
    for (size_t i = 0; (plan = workload_plan((struct workload *)workload, i)); i++)
        key = key_join(key, plan_key(plan, toolchain));
    return key;
}

void wire_workload(struct wire *wire, struct workload *workload)
{
    wire_text(wire, &workload->label);
    WIRE_ITEMS(wire, workload->buffers, workload->buffer_count);
    for (size_t i = 0; i < workload->buffer_count; i++) {
        wire_buffer_content(wire, &workload->buffers[i]);
        wire_text(wire, &workload->buffers[i].fill.file.path);
        wire_text(wire, &workload->buffers[i].expect.path);
    }
    struct plan *plan = NULL;
    for (size_t i = 0; (plan = workload_plan(workload, i)); i++)
        wire_plan(wire, plan);
    WIRE(wire, workload->work_bytes);
    WIRE(wire, workload->work_flops);
}

bool workload_has_double_output(const struct workload *workload)
{
    for (size_t i = 0; i < workload->buffer_count; i++)
        if (buffer_is_output(&workload->buffers[i]) && workload->buffers[i].type.scalar == SCALAR_FLOAT64)
            return true;
    return false;
}
