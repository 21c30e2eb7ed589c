#include "space/buffers.h"

#include "space/arguments.h"
#include "space/fields.h"

#define BUFFER_BYTES_LIMIT (UINT64_C(1) << 48)

static bool build_shape(struct making *making)
{
    const struct buffer_spec *from = making->from;
    struct buffer *buffer = making->buffer;
    int64_t count = 0, planes = 0;
    making->has_type = from->type || from->element;
    making->has_count = from->count;
    if (!fields_lay_out(from, making->bindings, making->arena, buffer, making->err))
        return false;
    /* Each plan counts its own scratch. */
    if (from->count && from->role != ROLE_SCRATCH &&
        !expr_size(from->count, making->bindings, &count, making->err))
        return false;
    if (from->planes && !expr_size(from->planes, making->bindings, &planes, making->err))
        return false;
    if (from->planes && (planes < 1 || planes > PLANE_LIMIT))
        return error_set(making->err, ERROR_INPUT, "%s: planes must be from 1 to the limit of %d",
                         from->planes->place, PLANE_LIMIT);
    buffer->count = (uint64_t)count;
    buffer->planes = (uint32_t)planes;
    if (buffer->count > BUFFER_BYTES_LIMIT / MAX(buffer->planes, 1) / MAX(type_bytes(buffer->type), 1))
        return error_set(making->err, ERROR_INPUT, "%s: %s is larger than the limit of %s", from->place,
                         from->name, format_bytes(BUFFER_BYTES_LIMIT).text);
    return true;
}

static bool open_files(struct making *making)
{
    const struct buffer_spec *from = making->from;
    if (from->file && !data_file_open(making, from->file, &making->buffer->fill.file))
        return false;
    if (!from->expect)
        return true;
    if (making->is_tuned_size)
        return data_file_open_expected(making, from->expect, &making->buffer->expect);
    /* At another size the file is not the answer, but it may still have to give the type or the count. */
    return (making->has_count && making->has_type) ||
           data_file_open_expected(making, from->expect, &(struct data_file){0});
}

static bool build_fill(struct making *making, uint32_t index)
{
    const struct buffer_spec *from = making->from;
    struct buffer *buffer = making->buffer;
    if (from->fill && from->fill->uses.index)
        return fill_plan_build(from->fill, making->bindings, index, buffer, making->arena, making->err);
    if (from->fill || from->file)
        buffer->fill.kind = from->file ? FILL_FILE : FILL_CONSTANT;
    return true;
}

static bool build_from_value(struct making *making)
{
    struct buffer *buffer = making->buffer;
    buffer->fill.kind = FILL_BYTES;
    buffer->type = (struct type){SCALAR_UINT8, 1};
    bool ok = argument_build(making->from->content, making->bindings, making->arena, &buffer->fill.data,
                             making->err);
    buffer->count = buffer->fill.data.size;
    return ok;
}

static bool build_copy(struct making *making, const struct workload *workload)
{
    const struct buffer_spec *from = making->from;
    struct buffer *buffer = making->buffer;
    buffer->fill.kind = FILL_COPY;
    buffer->fill.original = from->original;
    const struct buffer *original = &workload->buffers[buffer->fill.original];
    if (!making->has_type && making->spec->buffers[from->original].element)
        return error_set(making->err, ERROR_INPUT, "%s: %s needs the same `element` as %s", from->place,
                         from->name, original->name);
    if (!making->has_type)
        buffer->type = original->type;
    if (!making->has_count)
        buffer->count = original->count;
    if (!from->planes && !from->is_symbol)
        buffer->planes = original->planes;
    if (buffer->type.scalar == original->type.scalar && buffer->planes == original->planes &&
        buffer->count * buffer->type.lanes <= original->count * original->type.lanes)
        return true;
    return error_set(making->err, ERROR_INPUT,
                     "%s: %s must have the type and planes of %s, and no more elements than it", from->place,
                     from->name, original->name);
}

static bool build_mismatches(struct making *making)
{
    const struct expr *given =
        making->from->max_mismatches ? making->from->max_mismatches : making->spec->max_mismatches;
    int64_t allowed = 0;
    bool ok = !given || !buffer_is_output(making->buffer) ||
              expr_size(given, making->bindings, &allowed, making->err);
    making->buffer->max_mismatches = (uint64_t)allowed;
    return ok;
}

static bool build_alignment(struct making *making)
{
    const struct expr *given = making->from->align;
    uint32_t least = fields_alignment(making->buffer);
    int64_t align = 0;
    making->buffer->align = making->from->bound.align;
    if (!given || making->buffer->align)
        return true;
    if (!expr_size(given, making->bindings, &align, making->err))
        return false;
    making->buffer->align = (uint32_t)align;
    return (align >= least && align <= BUFFER_ALIGNMENT && !(align & (align - 1))) ||
           error_set(making->err, ERROR_INPUT,
                     "%s: the align of %s must be a power of two from %u to %d bytes", given->place,
                     making->from->name, least, BUFFER_ALIGNMENT);
}

/* Only floats are drawn anew: a made-up index could fault a reference that runs in the caller's context. */
static bool may_vary(const struct buffer_spec *from, const struct buffer *buffer)
{
    bool is_drawn = !from->fill && !from->file && !from->has_live_fill;
    return is_drawn && scalar_is_float(buffer->type.scalar) && scalar_numbers(buffer->type.scalar) == 1;
}

static bool build_live(struct making *making)
{
    const struct buffer_spec *from = making->from;
    struct buffer *buffer = making->buffer;
    if (!build_shape(making))
        return false;
    if (from->has_live_count && from->role != ROLE_SCRATCH)
        buffer->count = from->bound.bytes / type_bytes(buffer->type);
    buffer->is_live = buffer_is_input(buffer);
    if (buffer->is_live && !may_vary(from, buffer))
        buffer->fill.kind = FILL_LIVE;
    return fields_complete(making) && build_mismatches(making) && build_alignment(making);
}

static bool build_buffer(struct making *making, const struct workload *workload, uint32_t index)
{
    const struct buffer_spec *from = making->from;
    *making->buffer = (struct buffer){
        .name = from->name,
        .role = from->role,
        .matching = from->matching,
        .expect_like = from->expect_like ? (uint32_t)(from->expect_like - making->spec->buffers) + 1 : 0,
        .symbol = from->is_symbol ? (int32_t)texts_find(&making->spec->symbols, from->name) : -1,
    };
    if (from->content)
        return build_from_value(making) && fields_complete(making);
    if (from->bound.is_present && making->is_tuned_size && !from->same_as)
        return build_live(making);
    if (from->has_live_count && !from->same_as)
        return refuse_without_caller(from->place, from->name, "count", making->err);
    if (!build_shape(making) || !open_files(making))
        return false;
    bool filled = from->same_as ? build_copy(making, workload) : build_fill(making, index);
    return filled && fields_complete(making) && build_mismatches(making) && build_alignment(making);
}

bool buffers_build(const struct spec *spec, const struct bindings *bindings, bool is_tuned_size,
                   struct arena *arena, struct workload *workload, struct error *err)
{
    workload->buffer_count = spec->buffer_count;
    workload->buffers = arena_new(arena, spec->buffer_count, sizeof *workload->buffers);
    /* Copies come last, as they take their shape from their originals. */
    for (int copies = 0; copies <= 1; copies++) {
        for (uint32_t i = 0; i < spec->buffer_count; i++) {
            struct making making = {.spec = spec,
                                    .from = &spec->buffers[i],
                                    .bindings = bindings,
                                    .is_tuned_size = is_tuned_size,
                                    .buffer = &workload->buffers[i],
                                    .arena = arena,
                                    .err = err};
            if ((making.from->same_as != NULL) == copies && !build_buffer(&making, workload, i))
                return false;
        }
    }
    return true;
}
