#include "rewrite/fold.h"

#include "rewrite/ranges.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* By Granlund and Montgomery, "Division by invariant integers using multiplication", 1994. */
struct reciprocal reciprocal_of(uint64_t divisor, uint32_t bits, bool needs_addition)
{
    const uint32_t length = 64 - (uint32_t)__builtin_clzll(divisor);
    const unsigned __int128 factor =
        ((unsigned __int128)1 << (bits - 1 + length + needs_addition)) / divisor + 1;
    return (struct reciprocal){(uint64_t)factor & UINT64_MAX >> (64 - bits), length - 1};
}

/* Each of these gives the register that holds the quotient. */
static const char *divide_unsigned(struct rewriter *rewriter, const char *dividend, uint64_t divisor,
                                   uint32_t bits, bool may_be_huge)
{
    const char *quotient = rewriter_register(rewriter, bits);
    if (!(divisor & (divisor - 1))) {
        rewriter_emit(rewriter, "shr.u%u %s, %s, %d;", bits, quotient, dividend, __builtin_ctzll(divisor));
        return quotient;
    }
    const struct reciprocal reciprocal = reciprocal_of(divisor, bits, may_be_huge);
    rewriter_emit(rewriter, "mul.hi.u%u %s, %s, 0x%" PRIx64 ";", bits, quotient, dividend, reciprocal.factor);
    if (may_be_huge) { /* half the sum, without overflow */
        const char *gap = rewriter_register(rewriter, bits);
        rewriter_emit(rewriter, "sub.u%u %s, %s, %s;", bits, gap, dividend, quotient);
        rewriter_emit(rewriter, "shr.u%u %s, %s, 1;", bits, gap, gap);
        rewriter_emit(rewriter, "add.u%u %s, %s, %s;", bits, quotient, quotient, gap);
    }
    rewriter_emit(rewriter, "shr.u%u %s, %s, %u;", bits, quotient, quotient, reciprocal.shift);
    return quotient;
}

static const char *divide_signed(struct rewriter *rewriter, const char *dividend, uint64_t divisor,
                                 uint32_t bits)
{
    const char *sign = rewriter_register(rewriter, bits), *size = rewriter_register(rewriter, bits);
    rewriter_emit(rewriter, "shr.s%u %s, %s, %u;", bits, sign, dividend, bits - 1);
    rewriter_emit(rewriter, "xor.b%u %s, %s, %s;", bits, size, dividend, sign);
    rewriter_emit(rewriter, "sub.u%u %s, %s, %s;", bits, size, size, sign);
    const char *quotient = divide_unsigned(rewriter, size, divisor, bits, false);
    rewriter_emit(rewriter, "xor.b%u %s, %s, %s;", bits, quotient, quotient, sign);
    rewriter_emit(rewriter, "sub.u%u %s, %s, %s;", bits, quotient, quotient, sign);
    return quotient;
}

static const char *divide_in_32_bits(struct rewriter *rewriter, const char *dividend, uint64_t divisor)
{
    const char *low_half = rewriter_register(rewriter, 32), *quotient = rewriter_register(rewriter, 64);
    rewriter_emit(rewriter, "cvt.u32.u64 %s, %s;", low_half, dividend);
    const char *short_quotient = divide_unsigned(rewriter, low_half, divisor, 32, false);
    rewriter_emit(rewriter, "cvt.u64.u32 %s, %s;", quotient, short_quotient);
    return quotient;
}

static bool fold_division(struct rewriter *rewriter, const struct ranges *ranges,
                          const struct statement *statement)
{
    const struct ptx_type type = opcode_type(statement->text, 0);
    const char *const *operands = statement->operands.items, *quotient = NULL;
    if (!statement_is(statement, "div rem", 3) || !type_is_integer(type) || type.bits < 32)
        return false;
    const struct range_of_values dividend = range_of_operand(ranges, operands[1], type.bits),
                                 by = range_of_operand(ranges, operands[2], type.bits);
    const uint64_t divisor = (uint64_t)by.low;
    if (!range_is_constant(by) || by.low <= 0)
        return false;
    if (dividend.low >= 0 && dividend.high < by.low)
        quotient = "0";
    else if (dividend.low >= 0 && dividend.high <= INT32_MAX && type.bits == 64)
        quotient = divide_in_32_bits(rewriter, operands[1], divisor);
    else if (dividend.low >= 0 || type.kind == 'u')
        quotient = divide_unsigned(rewriter, operands[1], divisor, type.bits, dividend.low < 0);
    else
        quotient = divide_signed(rewriter, operands[1], divisor, type.bits);
    if (opcode_is(statement->text, "div"))
        rewriter_emit(rewriter, "mov.b%u %s, %s;", type.bits, operands[0], quotient);
    else if (!(divisor & (divisor - 1)) && (dividend.low >= 0 || type.kind == 'u'))
        rewriter_emit(rewriter, "and.b%u %s, %s, %" PRIu64 ";", type.bits, operands[0], operands[1],
                      divisor - 1);
    else
        rewriter_emit(rewriter, "mad.lo.s%u %s, %s, %" PRId64 ", %s;", type.bits, operands[0], quotient,
                      -by.low, operands[1]);
    return true;
}

/* Only such arithmetic is exact, and so gives the same whether or not ptxas fuses it. Zero for any other. */
static double power_of_two_in(const struct ranges *ranges, const char *operand, int depth)
{
    const struct ptx_register *known = registers_find(&ranges->registers, operand);
    const struct statement *write = known && known->writes == 1 ? known->last_write : NULL;
    const struct range_of_values bits = range_of_operand(ranges, operand, 32);
    double value = 0;
    if (range_is_constant(bits) && (known || text_starts(operand, "0f"))) {
        float single = 0;
        memcpy(&single, &(int32_t){(int32_t)bits.low}, sizeof single);
        value = single;
    } else if (depth && write && statement_is(write, "add mul", 3) && has_modifier(write->text, "f32") &&
               !has_modifier(write->text, "sat")) {
        const double a = power_of_two_in(ranges, write->operands.items[1], depth - 1),
                     b = power_of_two_in(ranges, write->operands.items[2], depth - 1);
        value = opcode_is(write->text, "mul") ? a * b : (a == b) * 2 * a;
    }
    int exponent = 0;
    return fabs(frexp(value, &exponent)) == 0.5 && exponent > -100 && exponent < 100 ? value : 0;
}

/* The product has its rounding named, so that ptxas does not fuse it with an addition. */
static bool fold_float_division(struct rewriter *rewriter, const struct ranges *ranges,
                                const struct statement *statement)
{
    enum { SEARCH_DEPTH = 3 };
    if (!statement_is(statement, "div.rn.f32 div.rn.ftz.f32", 3))
        return false;
    const double divisor = power_of_two_in(ranges, statement->operands.items[2], SEARCH_DEPTH);
    if (divisor == 0)
        return false;
    uint32_t factor = 0;
    memcpy(&factor, &(float){(float)(1 / divisor)}, sizeof factor);
    rewriter_emit(rewriter, "mul%s %s, %s, 0f%08X;", statement->text + strlen("div"),
                  statement->operands.items[0], statement->operands.items[1], factor);
    return true;
}

static bool fold_result(struct rewriter *rewriter, const struct ranges *ranges,
                        const struct statement *statement)
{
    struct range_of_values result;
    uint32_t bits = 0;
    if (!range_of_result(ranges, statement, &result, &bits) || !range_is_constant(result) ||
        opcode_type(statement->text, 0).kind == 'f')
        return false;
    if (bits == 1)
        rewriter_emit(rewriter, "setp.ne.u32 %s, %" PRId64 ", 0;", statement->operands.items[0], result.low);
    else
        rewriter_emit(rewriter, "mov.b%u %s, 0x%" PRIx64 ";", bits, statement->operands.items[0],
                      (uint64_t)result.low & UINT64_MAX >> (64 - bits));
    return true;
}

void fold_constants(struct rewriter *rewriter)
{
    const struct statements *body = rewriter_body(rewriter);
    struct ranges ranges = ranges_find(rewriter);
    for (size_t i = 0; i < body->count; i++) {
        const struct statement *statement = &body->items[i];
        if (fold_result(rewriter, &ranges, statement) || fold_division(rewriter, &ranges, statement) ||
            fold_float_division(rewriter, &ranges, statement))
            rewriter_guard_last(rewriter, statement->guard);
        else
            rewriter_keep(rewriter, *statement);
    }
    ranges_free(&ranges);
    rewriter_commit(rewriter);
}
