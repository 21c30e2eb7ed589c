#include "space/surroundings.h"

#include <inttypes.h>

static const uint64_t LOWEST_ADDRESS = UINT64_C(1) << 20, ADDRESS_END = UINT64_C(1) << 57;

/* Zero if it is not given. */
static bool build_size(const struct expr *given, const struct bindings *bindings, uint64_t *size,
                       struct error *err)
{
    int64_t value = 0;
    bool ok = !given || expr_size(given, bindings, &value, err);
    *size = (uint64_t)value;
    return ok;
}

static uint64_t buffer_end(const struct buffer *buffer)
{
    return buffer->address + buffer->count * type_bytes(buffer->type);
}

static bool build_placement(const struct buffer_spec *from, const struct bindings *bindings,
                            const struct workload *workload, struct buffer *buffer, struct error *err)
{
    buffer->is_pinned = from->is_pinned;
    if (!build_size(from->address, bindings, &buffer->address, err))
        return false;
    if (from->address && (buffer->address < LOWEST_ADDRESS || buffer->address >= ADDRESS_END ||
                          buffer->address % scalar_bytes(buffer->type.scalar)))
        return error_set(err, ERROR_INPUT,
                         "%s: %#" PRIx64
                         " cannot be the address of %s: it is out of range, or not aligned for its type",
                         from->place, buffer->address, from->name);
    for (const struct buffer *other = workload->buffers; from->address && other < buffer; other++) {
        if (other->address && other->address < buffer_end(buffer) && buffer->address < buffer_end(other)) {
            error_write(err, ERROR_INPUT, "%s: at their addresses, %s and %s overlap", from->place,
                        other->name, buffer->name);
            return error_hint(err, "to change a buffer's size, remove it from `addresses`");
        }
    }
    return true;
}

static bool check_texture(const struct texture_spec *from, const struct texture *texture,
                          const struct buffer *buffer, struct error *err)
{
    const struct type type = buffer->type;
    bool is_float = type.scalar == SCALAR_FLOAT32 || type.scalar == SCALAR_FLOAT16;
    bool is_integer =
        !scalar_is_float(type.scalar) && scalar_numbers(type.scalar) == 1 && scalar_bytes(type.scalar) <= 4;
    if ((!is_float && !is_integer) || type.lanes == 3 || type.lanes > 4)
        return error_set(
            err, ERROR_INPUT,
            "%s: %s must hold 1, 2 or 4 lanes of float32, float16 or an integer of up to 32 bits",
            from->place, buffer->name);
    double row_bytes = (double)texture->size[0] * type_bytes(type),
           bytes = (double)buffer->count * type_bytes(type);
    double rows = (double)MAX(texture->size[1], 1) * (double)MAX(texture->size[2], 1);
    double needed = texture->pitch ? (rows - 1) * (double)texture->pitch + row_bytes : rows * row_bytes;
    if (from->pitch && (double)texture->pitch < row_bytes)
        return error_set(err, ERROR_INPUT, "%s: the pitch of %s is less than a row's %.0f bytes", from->place,
                         from->name, row_bytes);
    for (int axis = 0; axis < 3; axis++)
        if (from->size[axis] && !texture->size[axis])
            return error_set(err, ERROR_INPUT, "%s: a size of %s is zero", from->place, from->name);
    return needed <= bytes || error_set(err, ERROR_INPUT, "%s: %s covers %.0f bytes, and %s has only %.0f",
                                        from->place, from->name, needed, buffer->name, bytes);
}

static bool build_texture(const struct texture_spec *from, const struct bindings *bindings,
                          const struct workload *workload, struct texture *texture, struct error *err)
{
    *texture = from->fixed;
    for (int axis = 0; axis < 3; axis++)
        if (!build_size(from->size[axis], bindings, &texture->size[axis], err))
            return false;
    return build_size(from->pitch, bindings, &texture->pitch, err) &&
           check_texture(from, texture, &workload->buffers[texture->buffer], err);
}

/* A CUDA array is a copy of its buffer, which only a surface writes to. */
static bool check_array_use(const struct spec *spec, const struct workload *workload, size_t index,
                            struct error *err)
{
    const struct texture *texture = &workload->textures[index];
    const struct buffer *buffer = &workload->buffers[texture->buffer];
    bool has_surface = false, is_cleared = false;
    for (size_t i = 0; i < workload->texture_count; i++)
        has_surface |= workload->textures[i].is_surface && workload->textures[i].buffer == texture->buffer;
    for (size_t i = 0; i < spec->steps.count; i++)
        is_cleared |= spec->steps.items[i].memset_buffer == (int32_t)texture->buffer;
    return !texture_has_array(texture) || (!is_cleared && (has_surface || !buffer_is_output(buffer))) ||
           error_set(err, ERROR_INPUT,
                     "%s: %s is over a CUDA array, so only a surface can change %s; a `pitch` keeps it in "
                     "plain memory",
                     spec->textures[index].place, spec->textures[index].name, buffer->name);
}

bool surroundings_build(const struct spec *spec, const struct bindings *bindings, struct arena *arena,
                        struct workload *workload, struct error *err)
{
    workload->texture_count = spec->texture_count;
    workload->textures = arena_new(arena, spec->texture_count, sizeof *workload->textures);
    for (size_t i = 0; i < spec->buffer_count; i++)
        if (!build_placement(&spec->buffers[i], bindings, workload, &workload->buffers[i], err))
            return false;
    for (size_t i = 0; i < spec->texture_count; i++)
        if (!build_texture(&spec->textures[i], bindings, workload, &workload->textures[i], err))
            return false;
    for (size_t i = 0; i < spec->texture_count; i++)
        if (!check_array_use(spec, workload, i, err))
            return false;
    return limits_build(spec, bindings, &workload->limits, err);
}

bool limits_build(const struct spec *spec, const struct bindings *bindings, struct limits *limits,
                  struct error *err)
{
    return build_size(spec->heap_limit, bindings, &limits->heap, err) &&
           build_size(spec->stack_limit, bindings, &limits->stack, err);
}
