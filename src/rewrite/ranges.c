#include "rewrite/ranges.h"

#include <string.h>

/* A register that still grows after this many passes gets the full range. */
enum { EXACT_PASSES = 3, PASS_LIMIT = 24 };

typedef struct range_of_values range;
typedef __int128 wide;

struct register_range {
    range values;
    bool is_set;
};

static range full(uint32_t bits)
{
    const int64_t high = INT64_MAX >> (64 - MAX(bits, 2));
    return (range){bits == 1 ? 0 : -high - 1, high};
}

static range exactly(uint64_t value, uint32_t bits)
{
    const int64_t wrapped = bits == 1 ? value != 0 : (int64_t)(value << (64 - bits)) >> (64 - bits);
    return (range){wrapped, wrapped};
}

/* Arithmetic wraps, so a range that overflows says nothing, unless it is one number. */
static range between(wide low, wide high, uint32_t bits)
{
    if (low == high)
        return exactly((uint64_t)low, bits);
    return low >= full(bits).low && high <= full(bits).high ? (range){(int64_t)low, (int64_t)high}
                                                            : full(bits);
}

static range join(range a, range b)
{
    return (range){MIN(a.low, b.low), MAX(a.high, b.high)};
}

static range of_special_register(const struct rewriter *rewriter, const char *operand, uint32_t bits)
{
    const char *dot = strchr(operand, '.');
    if (!rewriter->knows_sizes || bits != 32 || !dot || !opcode_is(dot + 1, "x y z") ||
        !opcode_is(operand, "%tid %ntid %ctaid %nctaid"))
        return full(bits);
    const int64_t size = (opcode_is(operand, "%tid %ntid") ? rewriter->block : rewriter->grid)[dot[1] - 'x'];
    return operand[1] == 'n' ? (range){size, size} : (range){0, size - 1};
}

range range_of_operand(const struct ranges *ranges, const char *operand, uint32_t bits)
{
    const struct ptx_register *known = registers_find(&ranges->registers, operand);
    uint64_t number = 0;
    if (known)
        return known->bits == bits && ranges->items[known->index].is_set ? ranges->items[known->index].values
                                                                         : full(bits);
    return ptx_read_number(operand, &number) ? exactly(number, bits)
                                             : of_special_register(ranges->rewriter, operand, bits);
}

/* The same bits as a number of this type, which has at most 32 of them unless it is signed. */
static range as_type(range values, struct ptx_type type)
{
    if (type.kind == 's' || values.low >= 0)
        return values;
    const int64_t span = INT64_C(1) << type.bits;
    return values.high < 0 ? (range){values.low + span, values.high + span} : (range){0, span - 1};
}

static range multiply(range a, range b, uint32_t bits)
{
    const wide corners[] = {(wide)a.low * b.low, (wide)a.low * b.high, (wide)a.high * b.low,
                            (wide)a.high * b.high};
    return between(MIN(MIN(corners[0], corners[1]), MIN(corners[2], corners[3])),
                   MAX(MAX(corners[0], corners[1]), MAX(corners[2], corners[3])), bits);
}

static range add(range a, range b, uint32_t bits)
{
    return between((wide)a.low + b.low, (wide)a.high + b.high, bits);
}

/* These two take numbers that the type reads as they are. */
static range divide(const char *opcode, range a, range b, uint32_t bits)
{
    if (b.low <= 0 || a.low < 0)
        return full(bits);
    if (opcode_is(opcode, "div"))
        return (range){a.low / b.high, a.high / b.low};
    if (range_is_constant(a) && range_is_constant(b))
        return (range){a.low % b.low, a.low % b.low};
    return (range){0, MIN(a.high, b.high - 1)};
}

static range compare(const char *opcode, range a, range b)
{
    const bool is_below = a.high<b.low, is_above = a.low> b.high;
    range result = {0, 1};
    if (has_modifier(opcode, "eq ne"))
        result = (range){range_is_constant(join(a, b)), !is_below && !is_above};
    else if (has_modifier(opcode, "lt lo ge hs"))
        result = (range){is_below, a.low < b.high};
    else if (has_modifier(opcode, "gt hi le ls"))
        result = (range){is_above, a.high > b.low};
    return has_modifier(opcode, "ne ge hs le ls") ? (range){!result.high, !result.low} : result;
}

static range combine_bits(const char *opcode, range a, range b, uint32_t bits)
{
    const bool is_and = opcode_is(opcode, "and"), is_or = opcode_is(opcode, "or");
    if (range_is_constant(a) && range_is_constant(b)) {
        const uint64_t x = (uint64_t)a.low, y = (uint64_t)b.low, either = is_or ? x | y : x ^ y;
        return exactly(is_and ? x & y : either, bits);
    }
    if (is_and && (a.low >= 0 || b.low >= 0))
        return (range){0, MIN(a.low >= 0 ? a.high : INT64_MAX, b.low >= 0 ? b.high : INT64_MAX)};
    if (is_and || a.low < 0 || b.low < 0)
        return full(bits);
    return (range){is_or ? MAX(a.low, b.low) : 0,
                   (int64_t)(UINT64_MAX >> __builtin_clzll((uint64_t)(a.high | b.high)))};
}

static range shift(const char *opcode, range a, range amount, struct ptx_type type)
{
    if (!range_is_constant(amount) || amount.low < 0 || amount.low >= MIN(type.bits, 63))
        return full(type.bits);
    const int64_t factor = INT64_C(1) << amount.low;
    if (opcode_is(opcode, "shl"))
        return multiply(a, (range){factor, factor}, type.bits);
    if (type.kind != 's' && a.low < 0 && type.bits == 64)
        return full(type.bits);
    a = as_type(a, type);
    return between(a.low >> amount.low, a.high >> amount.low, type.bits);
}

static range of_two_operands(const char *opcode, range a, range b, struct ptx_type type)
{
    const bool reads_as_signed = type.kind == 's' || (a.low >= 0 && b.low >= 0);
    if (opcode_is(opcode, "setp"))
        return reads_as_signed || has_modifier(opcode, "eq ne") ? compare(opcode, a, b) : full(1);
    if (opcode_is(opcode, "add"))
        return add(a, b, type.bits);
    if (opcode_is(opcode, "sub"))
        return between((wide)a.low - b.high, (wide)a.high - b.low, type.bits);
    if (opcode_is(opcode, "and or xor"))
        return combine_bits(opcode, a, b, type.bits);
    if (opcode_is(opcode, "div rem"))
        return divide(opcode, a, b, type.bits);
    if (opcode_is(opcode, "min") && reads_as_signed)
        return (range){MIN(a.low, b.low), MIN(a.high, b.high)};
    if (opcode_is(opcode, "max") && reads_as_signed)
        return (range){MAX(a.low, b.low), MAX(a.high, b.high)};
    return full(type.bits);
}

static range of_product(const struct ranges *ranges, const struct statement *statement, struct ptx_type type,
                        uint32_t bits)
{
    const char *const *operands = statement->operands.items;
    range a = range_of_operand(ranges, operands[1], type.bits),
          b = range_of_operand(ranges, operands[2], type.bits);
    if (bits > type.bits) {
        a = as_type(a, type);
        b = as_type(b, type);
    }
    const range product = multiply(a, b, bits);
    return statement->operands.count == 3 ? product
                                          : add(product, range_of_operand(ranges, operands[3], bits), bits);
}

static range of_conversion(range source, struct ptx_type type, uint32_t bits)
{
    if (bits > type.bits)
        source = as_type(source, type);
    return between(source.low, source.high, bits);
}

/* Zero if it is not an instruction on integers that is understood. */
static uint32_t result_bits(const struct statement *statement, struct ptx_type type)
{
    const char *opcode = statement->text;
    if (has_modifier(opcode, "cc sat relu pack") || !type.kind ||
        (type.kind == 'f' && !opcode_is(opcode, "mov")))
        return 0;
    if (statement_is(statement, "cvt", 2))
        return type_is_integer(opcode_type(opcode, 1)) ? opcode_type(opcode, 1).bits : 0;
    if (statement_is(statement, "mul.wide", 3) || statement_is(statement, "mad.wide", 4))
        return 2 * type.bits;
    if (statement_is(statement, "setp", 3))
        return 1;
    return statement_is(statement, "mov not neg", 2) || statement_is(statement, "mad.lo selp", 4) ||
                   statement_is(statement, "add sub mul.lo div rem and or xor shl shr min max", 3)
               ? type.bits
               : 0;
}

bool range_of_result(const struct ranges *ranges, const struct statement *statement, range *result,
                     uint32_t *bits)
{
    const char *opcode = statement->text, *const *operands = statement->operands.items;
    const struct ptx_type type = opcode_type(opcode, 0);
    *bits = result_bits(statement, type);
    const struct ptx_register *written = *bits ? registers_find(&ranges->registers, operands[0]) : NULL;
    if (!written || written->bits != *bits)
        return false;
    /* 0f and 0d give bits only to an instruction on floats of their own size. */
    if (type.kind == 'f' && !ptx_is_name(operands[1]) &&
        !text_starts(operands[1], type.bits == 32 ? "0f" : "0d"))
        return false;
    const range a = range_of_operand(ranges, operands[1], type.bits);
    if (opcode_is(opcode, "mov"))
        *result = a;
    else if (opcode_is(opcode, "cvt"))
        *result = of_conversion(a, type, *bits);
    else if (opcode_is(opcode, "not"))
        *result = *bits == 1 ? (range){!a.high, !a.low} : (range){~a.high, ~a.low};
    else if (opcode_is(opcode, "neg"))
        *result = between(-(wide)a.high, -(wide)a.low, *bits);
    else if (opcode_is(opcode, "mul mad"))
        *result = of_product(ranges, statement, type, *bits);
    else if (opcode_is(opcode, "shl shr"))
        *result = shift(opcode, a, range_of_operand(ranges, operands[2], 32), type);
    else if (opcode_is(opcode, "selp"))
        *result = join(a, range_of_operand(ranges, operands[2], type.bits));
    else
        *result = of_two_operands(opcode, a, range_of_operand(ranges, operands[2], type.bits), type);
    return true;
}

/* In the first pass, what is written further down is not known yet. */
static bool must_wait(const struct ranges *ranges, const struct statement *statement)
{
    for (size_t i = 1; !ranges->pass && i < statement->operands.count; i++) {
        const struct ptx_register *read = registers_find(&ranges->registers, statement->operands.items[i]);
        if (read && !ranges->items[read->index].is_set)
            return true;
    }
    return false;
}

/* Says whether any range grew. */
static bool take_in(struct ranges *ranges, const struct statement *statement)
{
    struct arena scratch = {0};
    range result = {0};
    uint32_t bits = 0;
    bool has_grown = false;
    const bool is_known = range_of_result(ranges, statement, &result, &bits);
    const struct texts names =
        is_known && must_wait(ranges, statement) ? (struct texts){0} : names_written(statement, &scratch);
    for (size_t i = 0; i < names.count; i++) {
        const struct ptx_register *written = registers_find(&ranges->registers, names.items[i]);
        if (!written || !written->bits)
            continue;
        struct register_range *own = &ranges->items[written->index];
        range values = is_known ? result : full(written->bits);
        values = own->is_set ? join(own->values, values) : values;
        if (own->is_set && values.low == own->values.low && values.high == own->values.high)
            continue;
        *own = (struct register_range){ranges->pass < EXACT_PASSES ? values : full(written->bits), true};
        has_grown = true;
    }
    arena_free(&scratch);
    return has_grown;
}

struct ranges ranges_find(const struct rewriter *rewriter)
{
    const struct statements *body = rewriter_body(rewriter);
    struct ranges ranges = {rewriter, .registers = registers_of(body, rewriter->arena)};
    ranges.items = arena_new(rewriter->arena, ranges.registers.count, sizeof *ranges.items);
    for (; ranges.pass < PASS_LIMIT; ranges.pass++) {
        bool has_grown = false;
        for (size_t i = 0; i < body->count; i++)
            has_grown |= take_in(&ranges, &body->items[i]);
        if (ranges.pass && !has_grown)
            return ranges;
    }
    memset(ranges.items, 0,
           ranges.registers.count * sizeof *ranges.items); /* it has not settled, so nothing is known */
    return ranges;
}

void ranges_free(struct ranges *ranges)
{
    registers_free(&ranges->registers);
}
