#include "worker/gpu/pattern.h"

enum { FEW_LARGE_VALUES = 8 };

/* A long double holds every value of every type. */
typedef long double number;

/* The values that a field may take, both ends included. */
struct domain {
    enum scalar scalar;
    number bottom, top;
    number rest, extreme; /* the nearest to zero, and the furthest from it */
};

struct view view_of(const struct buffer *buffer, const struct field *field)
{
    struct encoding encoding = scalar_encoding(field->type.scalar);
    if (!field->name)
        return (struct view){encoding.bytes, 0, 1, encoding};
    return (struct view){type_bytes(buffer->type), field->offset, field->type.lanes, encoding};
}

static uint64_t encode(enum scalar scalar, number value)
{
    if (scalar_is_float(scalar))
        return float_encode(scalar, (double)value);
    return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
}

double float_of_rank(enum scalar scalar, bits64 rank)
{
    bits64 zero = number_rank(scalar_encoding(scalar), 0);
    return rank >= zero ? float_decode(scalar, rank - zero) : -float_decode(scalar, zero - rank);
}

/* The float after `bits` if `direction` is 1, or before it if that is -1. */
static double neighbour(enum scalar scalar, uint64_t bits, int direction)
{
    return float_of_rank(scalar, number_rank(scalar_encoding(scalar), bits) + (bits64)direction);
}

static struct domain domain_between(enum scalar scalar, number bottom, number top)
{
    return (struct domain){scalar, bottom, top, fminl(fmaxl(0, bottom), top), top > 0 ? top : bottom};
}

static struct domain float_domain(enum scalar scalar, double low, double high)
{
    uint64_t low_bits = float_encode(scalar, low), high_bits = float_encode(scalar, high);
    double bottom = float_decode(scalar, low_bits), top = float_decode(scalar, high_bits);
    double above = bottom < low ? neighbour(scalar, low_bits, 1) : bottom;
    double below = top < high ? top : neighbour(scalar, high_bits, -1);
    /* A range that lies between two values of the type gets the one nearest to its start. */
    return above <= below ? domain_between(scalar, above, below) : domain_between(scalar, bottom, bottom);
}

static struct domain domain_of(const struct field *field, enum data_kind kind)
{
    const struct range *range = &field->range;
    enum scalar scalar = field->type.scalar;
    if (scalar_is_float(scalar))
        return float_domain(scalar, data_kind_row(kind)->is_signed ? range->lowest : range->low, range->high);
    number first = scalar_is_signed(scalar) ? (number)(int64_t)range->bits : (number)range->bits;
    return domain_between(scalar, first, first + (number)(range->span - 1));
}

/* Both ends are included, and may come in either order. */
static struct interval interval_between(enum scalar scalar, number one, number other)
{
    uint64_t first = encode(scalar, fminl(one, other)), last = encode(scalar, fmaxl(one, other));
    if (!scalar_is_float(scalar) || first == last)
        return (struct interval){.first = first, .span = last - first + 1};
    return (struct interval){.first = first,
                             .low = float_decode(scalar, first),
                             .high = nextafter(float_decode(scalar, last), INFINITY)};
}

/* The value that is this share of the way from the rest to the extreme. */
static number at_share(struct domain domain, number share)
{
    return domain.rest + share * (domain.extreme - domain.rest);
}

/* Such an output may be the index of a maximum, and correct variants may break a tie differently. */
static bool has_integer_output(const struct workload *workload)
{
    for (const struct buffer *buffer = workload->buffers; buffer < workload->buffers + workload->buffer_count;
         buffer++)
        for (size_t i = 0; buffer_is_output(buffer) && i < buffer->field_count; i++)
            if (!scalar_is_float(buffer->fields[i].type.scalar))
                return true;
    return false;
}

/* So small that all of them together are nothing beside the extreme; but not tied, where that could matter.
 */
static struct interval faint_values(const struct workload *workload, struct domain domain, uint64_t count)
{
    if (!scalar_is_float(domain.scalar))
        return interval_between(domain.scalar, domain.rest, domain.rest);
    number share = fmaxl(0x1p-20L / (number)count, 0x1p-40L);
    bool would_be_tied =
        domain.rest != 0 || scalar_encoding(domain.scalar).bits < 16 || domain.scalar == SCALAR_FLOAT16;
    if (would_be_tied && has_integer_output(workload))
        return interval_between(domain.scalar, domain.rest, at_share(domain, 0.5L));
    return interval_between(domain.scalar, at_share(domain, share / 2), at_share(domain, share));
}

static void make_sparse(struct pattern *pattern, double share, struct interval background)
{
    pattern->shape = SHAPE_SPARSE;
    pattern->chance = share < 1 ? (uint64_t)ldexp(share, 64) : UINT64_MAX;
    pattern->background = background;
}

static void make_scales(struct pattern *pattern, struct domain domain, uint64_t count)
{
    struct encoding encoding = scalar_encoding(domain.scalar);
    pattern->shape = SHAPE_SCALES;
    pattern->rest = encode(domain.scalar, domain.rest);
    pattern->levels = (unsigned)(log2((double)count) / 2) + 1;
    /* The square of the smallest amplitude must not underflow. */
    pattern->depth = encoding.bits < 16 || encoding.format == FORMAT_HALF ? 5 : 10;
}

static void add_spike(struct pattern *pattern, struct domain domain, uint64_t place, number value)
{
    pattern->spike_place = place + 1;
    pattern->spike = encode(domain.scalar, value);
}

/* `count` is the numbers in one plane. */
static void shape_pattern(struct pattern *pattern, const struct workload *workload, struct domain domain,
                          enum data_kind kind, uint64_t count)
{
    enum scalar scalar = domain.scalar;
    switch (kind) {
    case DATA_NEGATIVE:
        if (domain.bottom < 0 && domain.top >= 0)
            pattern->values =
                interval_between(scalar, domain.bottom, scalar_is_float(scalar) ? domain.bottom / 16 : -1);
        break;
    case DATA_SCALES:
        make_scales(pattern, domain, count);
        break;
    case DATA_SPARSE:
        make_sparse(pattern, pow((double)count, -0.25),
                    has_integer_output(workload) ? faint_values(workload, domain, count)
                                                 : interval_between(scalar, domain.rest, domain.rest));
        break;
    case DATA_LARGEST_FIRST:
    case DATA_LARGEST_LAST:
        pattern->values = faint_values(workload, domain, count);
        add_spike(pattern, domain, kind == DATA_LARGEST_FIRST ? 0 : count - 1, domain.extreme);
        break;
    case DATA_LARGEST_ELSEWHERE:
        make_sparse(pattern, FEW_LARGE_VALUES / (double)count, faint_values(workload, domain, count));
        add_spike(pattern, domain, pattern->place_seed % count, domain.extreme);
        break;
    case DATA_SMALLEST_FIRST:
    case DATA_SMALLEST_LAST:
        pattern->values = interval_between(scalar, at_share(domain, 0.5L), domain.extreme);
        add_spike(pattern, domain, kind == DATA_SMALLEST_FIRST ? 0 : count - 1, at_share(domain, 0.125L));
        break;
    default:
        break;
    }
}

struct pattern pattern_of(const struct workload *workload, const struct buffer *buffer,
                          const struct field *field, enum data_kind kind, uint64_t seed)
{
    const struct range *range = &field->range;
    const struct domain domain = domain_of(field, kind);
    struct key key = key_join(key_of_text(buffer->name), key_of_number(seed));
    struct key of_kind = key_of_text(data_kind_row(kind)->name);
    if (field->name)
        key = key_join(key, key_of_text(field->name));
    struct pattern pattern = {.seed = key.low, .bottom = (double)domain.bottom, .top = (double)domain.top};
    if (!data_kind_row(kind)->varies) {
        uint64_t first =
            scalar_is_float(domain.scalar) ? float_encode(domain.scalar, range->low) : range->bits;
        pattern.values = (struct interval){first, range->span, range->low, range->high};
        pattern.shape = range->deviation > 0 ? SHAPE_NORMAL : SHAPE_UNIFORM;
        pattern.mean = range->mean;
        pattern.deviation = range->deviation;
        return pattern;
    }
    pattern.seed = key_join(key, of_kind).low;
    /* All buffers share their places, or the product of two sparse ones would be nothing. */
    pattern.place_seed = key_join(of_kind, key_of_number(seed)).low;
    pattern.values = interval_between(domain.scalar, domain.bottom, domain.top);
    shape_pattern(&pattern, workload, domain, kind, field_numbers(buffer, field) / MAX(buffer->planes, 1));
    return pattern;
}

struct pattern pattern_constant(uint64_t bits)
{
    return (struct pattern){.values = {.first = bits, .span = 1}};
}

/* For each format: a NaN that no arithmetic yields, or the oddest value that it has; and a large value. */
static uint64_t float_poison(enum float_format format, enum poison poison, uint64_t salt)
{
    const uint64_t bytes = UINT64_C(0x0101010101010101), is_low = poison == POISON_LOW;
    bool is_nan = poison == POISON_NAN;
    switch (format) {
    case FORMAT_HALF:
    case FORMAT_BFLOAT:
        return ((is_nan ? 0xFF81 : 0x7B00 | is_low << 15) + salt) * UINT64_C(0x0001000100010001);
    case FORMAT_E4M3:
        return (is_nan ? 0xFF : (0x7D - salt % 4) | is_low << 7) * bytes;
    case FORMAT_E5M2:
        return (is_nan ? 0xFD + salt % 3 : (0x7A - salt % 4) | is_low << 7) * bytes;
    case FORMAT_E2M1:
        return (poison == POISON_HIGH ? 0x77U : 0xFFU) * bytes;
    default:
        return ((is_nan ? 0xFFF5A500 : 0x7145A500 | is_low << 31) + salt) * UINT64_C(0x0000000100000001);
    }
}

static uint64_t integer_poison_byte(struct encoding encoding, enum poison poison, uint64_t salt)
{
    if (poison == POISON_NAN)
        return 0x8B + salt;
    if (encoding.bits < 8)
        return poison == POISON_HIGH ? 0x77 : 0x88;
    if (encoding.is_signed)
        return poison == POISON_HIGH ? 0x7F - salt % 2 : 0x80 + salt % 2;
    return poison == POISON_HIGH ? 0xFF : 0;
}

/*
 * It differs between buffers, or a copy that overran two would pass. It differs between seeds, because for
 * integers any pattern is some element's right value. A struct takes that of its widest field, floats first.
 */
uint64_t poison_of(const struct workload *workload, size_t index, enum data_kind kind, uint64_t seed)
{
    const struct buffer *buffer = &workload->buffers[index];
    struct encoding widest = scalar_encoding(buffer->fields[0].type.scalar);
    for (size_t i = 1; i < buffer->field_count; i++) {
        struct encoding encoding = scalar_encoding(buffer->fields[i].type.scalar);
        if (encoding.format != FORMAT_INTEGER &&
            (widest.format == FORMAT_INTEGER || encoding.bits > widest.bits))
            widest = encoding;
    }
    uint64_t salt = (index + seed % 113 * 37) % 113;
    if (widest.format != FORMAT_INTEGER)
        return float_poison(widest.format, data_kind_row(kind)->poison, salt);
    return integer_poison_byte(widest, data_kind_row(kind)->poison, salt) * UINT64_C(0x0101010101010101);
}
