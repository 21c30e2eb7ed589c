#include "rewrite/offsets.h"

#include "rewrite/ranges.h"

#include <inttypes.h>
#include <stdlib.h>

/* So that no product of two overflows. */
enum { OFFSET_LIMIT = 1 << 20 };

/* A value, as a register or a number plus a constant. */
struct sum {
    const char *base;
    int64_t offset;
};

struct separating {
    struct rewriter *rewriter;
    struct ranges ranges;
    struct sum *sums; /* by register; its base is written wherever the register is */
};

static struct sum sum_of(const struct separating *self, const char *operand, uint32_t bits)
{
    const struct ptx_register *known = registers_find(&self->ranges.registers, operand);
    const struct range_of_values range = range_of_operand(&self->ranges, operand, bits);
    if (range_is_constant(range) && range.low > -OFFSET_LIMIT && range.low < OFFSET_LIMIT)
        return (struct sum){"0", range.low};
    return known && known->bits == bits && self->sums[known->index].base ? self->sums[known->index]
                                                                         : (struct sum){operand, 0};
}

static bool is_constant(struct sum sum)
{
    return text_equal(sum.base, "0");
}

/* Whether the base alone is in the type's range too, so that the two may be widened apart. */
static bool may_widen(const struct separating *self, const char *operand, struct ptx_type type)
{
    const struct range_of_values range = range_of_operand(&self->ranges, operand, type.bits);
    const int64_t offset = sum_of(self, operand, type.bits).offset, least = type.kind == 's' ? INT32_MIN : 0;
    return type.bits == 32 && range.low >= least && range.low - offset >= least &&
           range.high - offset <= INT32_MAX;
}

/* These put the bases among the operands, and give the constant that the result then lacks. */
static int64_t take_offset(const struct separating *self, const char **operand, uint32_t bits)
{
    const struct sum sum = sum_of(self, *operand, bits);
    *operand = sum.base;
    return sum.offset;
}

static int64_t take_from_product(const struct separating *self, const char *opcode, const char **operands,
                                 struct ptx_type type)
{
    for (int side = 1; side <= 2; side++) {
        const struct sum factor = sum_of(self, operands[3 - side], type.bits);
        if (is_constant(factor) && factor.offset >= 0 &&
            (!has_modifier(opcode, "wide") || may_widen(self, operands[side], type)))
            return factor.offset * take_offset(self, &operands[side], type.bits);
    }
    return 0;
}

static int64_t take_offsets(const struct separating *self, struct statement *statement, uint32_t bits)
{
    const char *opcode = statement->text, **operands = statement->operands.items;
    const struct ptx_type type = opcode_type(opcode, 0);
    if (opcode_is(opcode, "mov") ||
        (opcode_is(opcode, "cvt") && bits == 64 && may_widen(self, operands[1], type)))
        return take_offset(self, &operands[1], type.bits);
    if (opcode_is(opcode, "add"))
        return take_offset(self, &operands[1], bits) + take_offset(self, &operands[2], bits);
    if (opcode_is(opcode, "mul"))
        return take_from_product(self, opcode, operands, type);
    if (opcode_is(opcode, "mad"))
        return take_from_product(self, opcode, operands, type) + take_offset(self, &operands[3], bits);
    const struct sum amount = opcode_is(opcode, "shl") ? sum_of(self, operands[2], 32) : (struct sum){"", 0};
    if (is_constant(amount) && amount.offset >= 0 && amount.offset < 16)
        return take_offset(self, &operands[1], bits) * (INT64_C(1) << amount.offset);
    return 0;
}

static bool separate(struct separating *self, struct statement statement)
{
    struct rewriter *rewriter = self->rewriter;
    struct range_of_values range;
    uint32_t bits = 0;
    if (statement.guard || !range_of_result(&self->ranges, &statement, &range, &bits) ||
        range_is_constant(range) || bits < 32 || !type_is_integer(opcode_type(statement.text, 0)))
        return false;
    const char *result = statement.operands.items[0];
    const struct ptx_register *written = registers_find(&self->ranges.registers, result);
    statement.operands.items =
        arena_copy(rewriter->arena, statement.operands.items, statement.operands.count * sizeof(void *));
    const int64_t offset = take_offsets(self, &statement, bits);
    if (!offset || llabs(offset) >= OFFSET_LIMIT)
        return false;
    const char *base = statement.operands.items[0] = rewriter_register(rewriter, bits);
    rewriter_keep(rewriter, statement);
    rewriter_emit(rewriter, "add.s%u %s, %s, %" PRId64 ";", bits, result, base, offset);
    if (written->writes == 1)
        self->sums[written->index] = (struct sum){base, offset};
    return true;
}

void separate_offsets(struct rewriter *rewriter)
{
    const struct statements *body = rewriter_body(rewriter);
    struct separating self = {rewriter, .ranges = ranges_find(rewriter)};
    self.sums = arena_new(rewriter->arena, self.ranges.registers.count, sizeof *self.sums);
    for (size_t i = 0; i < body->count; i++)
        if (!separate(&self, body->items[i]))
            rewriter_keep(rewriter, body->items[i]);
    ranges_free(&self.ranges);
    rewriter_commit(rewriter);
}
