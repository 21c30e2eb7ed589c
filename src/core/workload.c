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

const char *matching_name(enum matching matching)
{
    switch (matching) {
    case MATCH_IN_PLACE:
        return "in_place";
    case MATCH_UNORDERED:
        return "unordered";
    case MATCH_SUM:
        return "sum";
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
    case FILL_LIVE:
        return "live";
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

bool buffer_is_placed(const struct buffer *buffer)
{
    return buffer->address || buffer->is_pinned;
}

bool buffer_is_random(const struct buffer *buffer)
{
    return buffer_is_input(buffer) && buffer->fill.kind == FILL_RANDOM && buffer->count;
}

uint64_t field_numbers(const struct buffer *buffer, const struct field *field)
{
    return buffer->count * MAX(buffer->planes, 1) * field->type.lanes * scalar_numbers(field->type.scalar);
}

uint64_t buffer_bytes(const struct buffer *buffer)
{
    return buffer->count * MAX(buffer->planes, 1) * type_bytes(buffer->type);
}

uint64_t workload_live_offset(const struct workload *workload, size_t index)
{
    uint64_t offset = 0;
    for (size_t i = 0; i < index; i++)
        if (workload->buffers[i].is_live)
            offset += round_up(buffer_bytes(&workload->buffers[i]), BUFFER_ALIGNMENT);
    return offset;
}

uint64_t workload_reference_offset(const struct workload *workload, size_t index)
{
    uint64_t offset = 0;
    for (size_t i = 0; i < index; i++)
        offset += round_up(buffer_bytes(&workload->buffers[i]), BUFFER_ALIGNMENT);
    return offset;
}

bool workload_can_vary(const struct workload *workload)
{
    bool has_random_input = false;
    for (size_t i = 0; i < workload->buffer_count; i++) {
        if (workload->buffers[i].expect.path || workload->buffers[i].expect_like)
            return false;
        has_random_input |= buffer_is_random(&workload->buffers[i]);
    }
    return has_random_input;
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

static void wire_field_content(struct wire *wire, struct field *field)
{
    wire_text(wire, &field->name);
    WIRE(wire, field->type.lanes);
    WIRE(wire, field->offset);
    WIRE(wire, field->range);
    WIRE(wire, field->tolerance);
}

/* What keys and messages share. It has no paths, so that moving a project keeps its results. */
static void wire_buffer_content(struct wire *wire, struct buffer *buffer)
{
    wire_text(wire, &buffer->name);
    WIRE(wire, buffer->type.lanes);
    WIRE(wire, buffer->count);
    WIRE(wire, buffer->planes);
    WIRE(wire, buffer->symbol);
    WIRE(wire, buffer->align);
    WIRE_ITEMS(wire, buffer->fields, buffer->field_count);
    for (size_t i = 0; i < buffer->field_count; i++)
        wire_field_content(wire, &buffer->fields[i]);
    WIRE(wire, buffer->fill.file.offset);
    WIRE(wire, buffer->fill.file.digest);
    WIRE(wire, buffer->fill.original);
    WIRE(wire, buffer->expect.offset);
    WIRE(wire, buffer->expect.digest);
    WIRE(wire, buffer->expect.wider_bytes);
    WIRE(wire, buffer->expect_like);
    WIRE(wire, buffer->max_mismatches);
}

/* Keys outlive this build, so they hold each enum's name and never its number. */
static void hash_buffer(struct wire *wire, struct buffer *buffer)
{
    const char *names[] = {role_name(buffer->role), fill_kind_name(buffer->fill.kind),
                           matching_name(buffer->matching)};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        wire_text(wire, &names[i]);
    for (size_t i = 0; i < buffer->field_count; i++)
        wire_text(wire, &(const char *){scalar_row(buffer->fields[i].type.scalar)->name});
    if (buffer->is_live) /* only then, so that stored keys stay as they are */
        WIRE(wire, buffer->is_live);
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
    WIRE(wire, buffer->matching);
    WIRE(wire, buffer->is_live);
    for (size_t i = 0; i < buffer->field_count; i++)
        WIRE(wire, buffer->fields[i].type.scalar);
    wire_text(wire, &buffer->fill.file.path);
    wire_text(wire, &buffer->expect.path);
}

static void wire_surroundings(struct wire *wire, struct workload *workload)
{
    WIRE(wire, workload->limits);
    WIRE_ITEMS(wire, workload->textures, workload->texture_count);
    for (size_t i = 0; i < workload->texture_count; i++)
        WIRE(wire, workload->textures[i]);
    for (size_t i = 0; i < workload->buffer_count; i++) {
        WIRE(wire, workload->buffers[i].address);
        WIRE(wire, workload->buffers[i].is_pinned);
    }
}

static bool has_surroundings(const struct workload *workload)
{
    bool any = workload->limits.heap || workload->limits.stack || workload->texture_count;
    for (size_t i = 0; i < workload->buffer_count; i++)
        any |= buffer_is_placed(&workload->buffers[i]);
    return any;
}

struct key workload_key(const struct workload *workload, struct key toolchain)
{
    struct wire wire = {0};
    for (size_t i = 0; i < workload->buffer_count; i++)
        hash_buffer(&wire, &workload->buffers[i]);
    if (has_surroundings(workload)) /* only then, so that stored keys stay as they are */
        wire_surroundings(&wire, (struct workload *)workload);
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
    wire_surroundings(wire, workload);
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

bool workload_changes_integers(const struct workload *workload)
{
    for (const struct buffer *buffer = workload->buffers; buffer < workload->buffers + workload->buffer_count;
         buffer++)
        for (size_t i = 0; buffer->role == ROLE_INOUT && i < buffer->field_count; i++)
            if (!scalar_is_float(buffer->fields[i].type.scalar))
                return true;
    return false;
}
