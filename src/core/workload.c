#include "core/workload.h"

#include <stdlib.h>

const char *role_name(enum role role)
{
    switch (role) {
    case ROLE_IN:
        return "in";
    case ROLE_OUT:
        return "out";
    case ROLE_INOUT:
        return "inout";
    case ROLE_SCRATCH:
        return "scratch";
    }
    abort();
}

static const char *fill_kind_name(enum fill_kind kind)
{
    switch (kind) {
    case FILL_RANDOM:
        return "random";
    case FILL_CONSTANT:
        return "constant";
    case FILL_BYTES:
        return "bytes";
    case FILL_FILE:
        return "file";
    case FILL_PLAN:
        return "plan";
    case FILL_COPY:
        return "copy";
    }
    abort();
}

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

/* What keys and messages share. It has no paths, so that moving a project keeps its results. */
static void wire_buffer_content(struct wire *wire, struct buffer *buffer)
{
    wire_text(wire, &buffer->name);
    WIRE(wire, buffer->type.lanes);
    WIRE(wire, buffer->count);
    WIRE(wire, buffer->planes);
    WIRE(wire, buffer->symbol);
    WIRE(wire, buffer->fill.bits);
    WIRE(wire, buffer->fill.span);
    WIRE(wire, buffer->fill.low);
    WIRE(wire, buffer->fill.high);
    WIRE(wire, buffer->fill.file.offset);
    WIRE(wire, buffer->fill.file.digest);
    WIRE(wire, buffer->fill.original);
    WIRE(wire, buffer->expect.offset);
    WIRE(wire, buffer->expect.digest);
    WIRE(wire, buffer->expect_like);
    WIRE(wire, buffer->tolerance);
    WIRE(wire, buffer->max_mismatches);
}

/* Keys outlive this build, so they hold each enum's name and never its number. */
static void hash_buffer(struct wire *wire, struct buffer *buffer)
{
    const char *names[] = {scalar_row(buffer->type.scalar)->name, role_name(buffer->role),
                           fill_kind_name(buffer->fill.kind)};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        wire_text(wire, &names[i]);
    wire_argument_content(wire, &buffer->fill.data);
    wire_buffer_content(wire, buffer);
}

static void wire_buffer(struct wire *wire, struct buffer *buffer)
{
    WIRE(wire, buffer->type.scalar);
    WIRE(wire, buffer->role);
    WIRE(wire, buffer->fill.kind);
    wire_argument(wire, &buffer->fill.data);
    wire_buffer_content(wire, buffer);
    wire_text(wire, &buffer->fill.file.path);
    wire_text(wire, &buffer->expect.path);
}

struct key workload_key(const struct workload *workload, struct key toolchain)
{
    struct wire wire = {0};
    for (size_t i = 0; i < workload->buffer_count; i++)
        hash_buffer(&wire, &workload->buffers[i]);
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
    for (size_t i = 0; i < workload->buffer_count; i++)
        wire_buffer(wire, &workload->buffers[i]);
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
