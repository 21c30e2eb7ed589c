#include "space/fields.h"

#include "space/arguments.h"

#include <float.h>

enum { ELEMENT_BYTES_LIMIT = 1 << 16 };
/* Normal values stay within this many standard deviations of their mean. */
static const double NORMAL_REACH = 4;

bool fields_lay_out(const struct buffer_spec *from, const struct bindings *bindings, struct arena *arena,
                    struct buffer *buffer, struct error *err)
{
    uint32_t bytes = 0, alignment = 1;
    if (!from->element)
        return !from->type || evaluate_type(from->type, bindings, &buffer->type, err);
    for (const struct buffer_spec *spec = from->element; spec < from->element + from->field_count; spec++) {
        struct field *field = ARENA_PUSH(arena, buffer->fields, buffer->field_count);
        int64_t count = 1;
        if (!evaluate_type(spec->type, bindings, &field->type, err) ||
            (spec->count && !expr_size(spec->count, bindings, &count, err)))
            return false;
        field->name = spec->name;
        field->offset = (uint32_t)round_up(bytes, type_alignment(field->type));
        alignment = MAX(alignment, type_alignment(field->type));
        if (count < 1 || count > (ELEMENT_BYTES_LIMIT - field->offset) / type_bytes(field->type))
            return error_set(err, ERROR_INPUT,
                             "%s: a field needs a count of 1 or more, and an element has a limit of %s",
                             spec->place, format_bytes(ELEMENT_BYTES_LIMIT).text);
        field->type.lanes *= (uint32_t)count;
        bytes = field->offset + type_bytes(field->type);
    }
    buffer->type = (struct type){SCALAR_UINT8, (uint32_t)round_up(bytes, alignment)};
    return true;
}

uint32_t fields_alignment(const struct buffer *buffer)
{
    uint32_t alignment = scalar_bytes(buffer->type.scalar);
    for (size_t i = 0; i < buffer->field_count; i++)
        alignment = MAX(alignment, scalar_bytes(buffer->fields[i].type.scalar));
    return alignment;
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

static bool require_range(struct making *making, const struct buffer_spec *from, enum scalar scalar,
                          bool fits)
{
    return fits ||
           error_set(making->err, ERROR_INPUT, "%s: the range [min, max) of %s is empty or does not fit %s",
                     from->place, from->name, scalar_row(scalar)->name);
}

static bool build_integer_range(struct making *making, const struct buffer_spec *from, struct field *field)
{
    enum scalar scalar = field->type.scalar;
    __int128 span = (__int128)1 << scalar_encoding(scalar).bits;
    __int128 lowest = scalar_is_signed(scalar) ? -span / 2 : 0;
    /* With only `max`, the values are likely indexes or counts, so they start at zero. */
    __int128 low = from->max ? 0 : lowest, high = lowest + span;
    if (from->is_normal)
        return error_set(making->err, ERROR_INPUT, "%s: `fill: normal` is for floats, and %s holds integers",
                         from->place, from->name);
    if (!integer_bound(making, from->min, &low) || !integer_bound(making, from->max, &high))
        return false;
    field->range = (struct range){.bits = (uint64_t)low, .span = (uint64_t)(high - low)};
    return require_range(making, from, scalar, lowest <= low && low < high && high <= lowest + span);
}

static bool build_normal_range(struct making *making, const struct buffer_spec *from, struct field *field)
{
    struct range *range = &field->range;
    enum scalar scalar = field->type.scalar;
    range->deviation = 1;
    if (!optional_real(making, from->mean, &range->mean) ||
        !optional_real(making, from->deviation, &range->deviation))
        return false;
    if (!(range->deviation > 0))
        return error_set(making->err, ERROR_INPUT, "%s: std must be above zero", from->deviation->place);
    double largest = scalar_bytes(scalar) > 2
                         ? FLT_MAX
                         : float_decode(scalar, narrow_float_of(scalar_encoding(scalar).format).largest);
    double least = range->mean - NORMAL_REACH * range->deviation,
           greatest = range->mean + NORMAL_REACH * range->deviation;
    range->low = fmax(least, -largest);
    range->high = fmin(greatest, largest);
    if (!optional_real(making, from->min, &range->low) || !optional_real(making, from->max, &range->high))
        return false;
    return fmax(range->low, least) < fmin(range->high, greatest) ||
           error_set(
               making->err, ERROR_INPUT,
               "%s: with this mean and std, hardly any value of %s is within its min, its max and its type",
               from->place, from->name);
}

static bool build_float_range(struct making *making, const struct buffer_spec *from, struct field *field)
{
    enum scalar scalar = field->type.scalar;
    struct range *range = &field->range;
    /* A 4-bit float has only two values in [0, 1), so it takes all that it has, up to 6. */
    *range = scalar == SCALAR_FLOAT4X2 ? (struct range){.low = from->max ? 0 : -6, .high = 7}
                                       : (struct range){.high = 1};
    bool ok = from->is_normal ? build_normal_range(making, from, field)
                              : optional_real(making, from->min, &range->low) &&
                                    optional_real(making, from->max, &range->high);
    bool has_domain = from->min || from->max || from->is_normal || range->low < 0;
    range->lowest = has_domain ? range->low : -range->high;
    uint64_t bits = 0;
    struct error ignored;
    const struct value largest = value_real(fmax(fabs(range->low), fabs(range->high)));
    return ok && require_range(making, from, scalar,
                               range->low < range->high && isfinite(range->high - range->low) &&
                                   scalar_encode(scalar, largest, &bits, &ignored));
}

/* The worker takes a missing end from the data. */
static bool build_live_range(struct making *making, const struct buffer_spec *from, struct field *field)
{
    struct range *range = &field->range;
    *range = (struct range){.low = NAN, .high = NAN};
    return optional_real(making, from->min, &range->low) && optional_real(making, from->max, &range->high) &&
           require_range(making, from, field->type.scalar, !(range->low >= range->high));
}

static bool build_range(struct making *making, const struct buffer_spec *from, struct field *field)
{
    const struct expr *fill = making->from->fill;
    struct value value;
    if (making->buffer->fill.kind == FILL_CONSTANT)
        return expr_evaluate(fill, making->bindings, &value, making->err) &&
               (scalar_encode(field->type.scalar, value, &field->range.bits, making->err) ||
                error_prefix(making->err, "%s: ", fill->place));
    if (making->buffer->fill.kind != FILL_RANDOM || !buffer_is_input(making->buffer))
        return true;
    if (making->buffer->is_live)
        return build_live_range(making, from, field);
    return scalar_is_float(field->type.scalar) ? build_float_range(making, from, field)
                                               : build_integer_range(making, from, field);
}

/* The field's own, then the buffer's, then the one under `verify`. */
static const struct expr *first_given(const struct expr *first, const struct expr *second,
                                      const struct expr *third)
{
    if (first)
        return first;
    return second ? second : third;
}

static bool build_bound(struct making *making, const struct expr *given, double *bound)
{
    *bound = -1;
    return !given || (optional_real(making, given, bound) &&
                      (*bound >= 0 || error_set(making->err, ERROR_INPUT,
                                                "%s: a tolerance cannot be negative", given->place)));
}

static bool build_tolerance(struct making *making, const struct buffer_spec *from, struct field *field)
{
    const struct buffer_spec *whole = making->from;
    const struct spec *spec = making->spec;
    struct tolerance *tolerance = &field->tolerance;
    bool is_float = scalar_is_float(field->type.scalar);
    /* Where the problem chooses the type, the tolerance may be there for another choice. */
    if (!is_float && from->type && from->type->operation == OP_CONSTANT && (from->rtol || from->atol))
        return error_set(
            making->err, ERROR_INPUT,
            "%s: %s holds integers, which must match exactly; ulps or max_mismatches allows some to differ",
            from->place, from->name);
    /* Counts and indexes stay exact when `ulps` is given for many outputs at once. */
    const struct expr *ulps = is_float ? first_given(from->ulps, whole->ulps, spec->ulps) : from->ulps;
    tolerance->ulps = -1;
    return build_bound(making, first_given(from->rtol, whole->rtol, spec->rtol), &tolerance->rtol) &&
           build_bound(making, first_given(from->atol, whole->atol, spec->atol), &tolerance->atol) &&
           (!ulps || whole->matching == MATCH_SUM ||
            expr_size(ulps, making->bindings, &tolerance->ulps, making->err));
}

bool fields_complete(struct making *making)
{
    struct buffer *buffer = making->buffer;
    if (!buffer->field_count)
        ARENA_PUSH(making->arena, buffer->fields, buffer->field_count)->type = buffer->type;
    for (size_t i = 0; i < buffer->field_count; i++) {
        const struct buffer_spec *from = making->from->element ? &making->from->element[i] : making->from;
        if (!build_range(making, from, &buffer->fields[i]) ||
            (buffer_is_output(buffer) && !build_tolerance(making, from, &buffer->fields[i])))
            return false;
    }
    return true;
}
