#include "space/buffers.h"

#include "space/arguments.h"
#include "space/data_file.h"

#define BUFFER_BYTES_LIMIT (UINT64_C(1) << 48)

static bool build_shape(struct making *making)
{
    const struct buffer_spec *from = making->from;
    struct buffer *buffer = making->buffer;
    int64_t count = 0, planes = 0;
    making->has_type = from->type;
    making->has_count = from->count;
    if (from->type && !evaluate_type(from->type, making->bindings, &buffer->type, making->err))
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
        return data_file_open(making, from->expect, &making->buffer->expect);
    /* At another size the file is not the answer, but it may still have to give the type or the count. */
    return (from->count && from->type) || data_file_open(making, from->expect, &(struct data_file){0});
}

static bool optional_real(struct making *making, const struct expr *expr, double *real)
{
    return !expr || expr_real(expr, making->bindings, real, making->err);
}

static bool integer_bound(struct making *making, const struct expr *expr, __int128 *bound)
{
    struct value value;
    if (!expr)
        return true;
    if (!expr_evaluate(expr, making->bindings, &value, making->err))
        return false;
    uint64_t bits = 0;
    if (!scalar_encode(SCALAR_INT64, value, &bits, making->err))
        return error_prefix(making->err, "%s: ", expr->place);
    *bound = (int64_t)bits;
    return true;
}

static bool build_random_range(struct making *making)
{
    const struct buffer_spec *from = making->from;
    struct fill *fill = &making->buffer->fill;
    enum scalar scalar = making->buffer->type.scalar;
    bool fits = false;
    if (scalar_is_float(scalar)) {
        fill->high = 1;
        if (!optional_real(making, from->min, &fill->low) || !optional_real(making, from->max, &fill->high))
            return false;
        double largest = fmax(fabs(fill->low), fabs(fill->high));
        fits = fill->low < fill->high && isfinite(fill->high - fill->low) &&
               isfinite(float_decode(scalar, float_encode(scalar, largest)));
    } else {
        __int128 span = (__int128)1 << 8 * scalar_bytes(scalar);
        __int128 lowest = scalar_is_signed(scalar) ? -span / 2 : 0;
        /* With only `max`, the values are likely indexes or counts, so they start at zero. */
        __int128 low = from->max ? 0 : lowest, high = lowest + span;
        if (!integer_bound(making, from->min, &low) || !integer_bound(making, from->max, &high))
            return false;
        fits = lowest <= low && low < high && high <= lowest + span;
        fill->bits = (uint64_t)low;
        fill->span = (uint64_t)(high - low);
    }
    return fits ||
           error_set(making->err, ERROR_INPUT, "%s: the range [min, max) of %s is empty or does not fit %s",
                     from->place, from->name, scalar_row(scalar)->name);
}

static bool build_fill(struct making *making, uint32_t index)
{
    const struct buffer_spec *from = making->from;
    struct buffer *buffer = making->buffer;
    struct value value;
    if (from->file) {
        buffer->fill.kind = FILL_FILE;
        return true;
    }
    if (!from->fill)
        return !buffer_is_input(buffer) || build_random_range(making);
    if (from->fill->uses.index)
        return fill_plan_build(from->fill, making->bindings, index, buffer, making->arena, making->err);
    buffer->fill.kind = FILL_CONSTANT;
    return expr_evaluate(from->fill, making->bindings, &value, making->err) &&
           (scalar_encode(buffer->type.scalar, value, &buffer->fill.bits, making->err) ||
            error_prefix(making->err, "%s: ", from->fill->place));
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

static bool build_tolerance(struct making *making)
{
    const struct buffer_spec *from = making->from;
    const struct spec *spec = making->spec;
    struct buffer *buffer = making->buffer;
    const struct expr *given[] = {from->rtol ? from->rtol : spec->rtol, from->atol ? from->atol : spec->atol};
    const struct expr *mismatches = from->max_mismatches ? from->max_mismatches : spec->max_mismatches;
    double *bounds[] = {&buffer->tolerance.rtol, &buffer->tolerance.atol};
    int64_t allowed = 0;
    for (size_t i = 0; i < COUNT_OF(given); i++) {
        *bounds[i] = -1;
        if (!optional_real(making, given[i], bounds[i]))
            return false;
        if (given[i] && *bounds[i] < 0)
            return error_set(making->err, ERROR_INPUT, "%s: a tolerance cannot be negative", given[i]->place);
    }
    /* Where the problem chooses the type, the tolerance may be there for another choice. */
    bool always_integer =
        from->type && from->type->operation == OP_CONSTANT && !scalar_is_float(buffer->type.scalar);
    if (always_integer && (from->rtol || from->atol))
        return error_set(making->err, ERROR_INPUT,
                         "%s: %s holds integers, which must match exactly; max_mismatches "
                         "allows some to differ",
                         from->place, from->name);
    bool ok = !mismatches || expr_size(mismatches, making->bindings, &allowed, making->err);
    buffer->max_mismatches = (uint64_t)allowed;
    return ok;
}

static bool build_buffer(struct making *making, const struct workload *workload, uint32_t index)
{
    const struct buffer_spec *from = making->from;
    *making->buffer = (struct buffer){
        .name = from->name,
        .role = from->role,
        .expect_like = from->expect_like ? (uint32_t)(from->expect_like - making->spec->buffers) + 1 : 0,
        .symbol = from->is_symbol ? (int32_t)texts_find(&making->spec->symbols, from->name) : -1,
    };
    if (from->content)
        return build_from_value(making);
    if (!build_shape(making) || !open_files(making))
        return false;
    bool filled = from->same_as ? build_copy(making, workload) : build_fill(making, index);
    return filled && (!buffer_is_output(making->buffer) || build_tolerance(making));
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
