#include "rewrite/rounding.h"

enum { PASS_LIMIT = 32, FUSING_DISTANCE = 2000 };

struct protecting {
    struct rewriter *rewriter;
    struct statements *body;
    struct registers registers;
    bool *may_be_constant, *must_vary; /* by register */
    struct texts varying_indexes;
};

static bool may_fuse(const struct statement *statement, const char *opcodes)
{
    return statement_is(statement, opcodes, 3) &&
           has_modifier(statement->text, "f16 f16x2 bf16 bf16x2 f32 f32x2 f64") &&
           !has_modifier(statement->text, "rn rz rm rp");
}

/* Whether an addition takes the product, or its negation, before any branch or label. */
static bool meets_addition(const struct statements *body, size_t product, struct arena *arena)
{
    struct texts copies = {0};
    texts_add(&copies, arena, body->items[product].operands.items[0]);
    for (size_t i = product + 1; i < MIN(body->count, product + FUSING_DISTANCE); i++) {
        const struct statement *statement = &body->items[i];
        const char *const *operands = statement->operands.items;
        if (statement->kind == STATEMENT_LABEL || effect_of(statement) == EFFECT_BRANCH)
            return false;
        if (statement_is(statement, "mov neg", 2) && texts_contain(&copies, operands[1]))
            texts_add_once(&copies, arena, operands[0]);
        if (may_fuse(statement, "add sub") &&
            (texts_contain(&copies, operands[1]) || texts_contain(&copies, operands[2])))
            return true;
    }
    return true;
}

/* ptxas can follow a register that is written once past any branch. */
static void find_addends(const struct protecting *self, bool *is_addend)
{
    for (size_t i = self->body->count; i-- > 0;) {
        const struct statement *statement = &self->body->items[i];
        const struct ptx_register *copy = statement_is(statement, "mov neg", 2)
                                              ? registers_find(&self->registers, statement->operands.items[0])
                                              : NULL;
        for (size_t k = 1; (may_fuse(statement, "add sub") || (copy && is_addend[copy->index])) &&
                           k < statement->operands.count;
             k++) {
            const struct ptx_register *read = registers_find(&self->registers, statement->operands.items[k]);
            if (read && read->writes == 1)
                is_addend[read->index] = true;
        }
    }
}

static void name_roundings(const struct protecting *self)
{
    struct arena *arena = self->rewriter->arena;
    bool *is_addend = arena_new(arena, self->registers.count, sizeof *is_addend);
    find_addends(self, is_addend);
    for (size_t i = 0; i < self->body->count; i++) {
        struct statement *statement = &self->body->items[i];
        const struct ptx_register *product =
            may_fuse(statement, "mul") ? registers_find(&self->registers, statement->operands.items[0])
                                       : NULL;
        if (product && !is_addend[product->index] && !meets_addition(self->body, i, arena))
            statement->text = arena_printf(arena, "mul.rn%s", statement->text + sizeof "mul" - 1);
    }
}

static bool operand_may_be_constant(const struct protecting *self, const char *operand)
{
    struct arena scratch = {0};
    const struct texts names = ptx_names_in(operand, &scratch);
    bool may = !texts_contain(&self->varying_indexes, operand);
    for (size_t i = 0; i < names.count; i++) {
        const struct ptx_register *read = registers_find(&self->registers, names.items[i]);
        may &= !read || self->may_be_constant[read->index];
    }
    arena_free(&scratch);
    return may;
}

static bool result_may_be_constant(const struct protecting *self, const struct statement *statement)
{
    const char *const *operands = statement->operands.items;
    bool may = effect_of(statement) == EFFECT_ARITHMETIC;
    if (opcode_is(statement->text, "ld.param ld.local")) /* a local array may end up in registers */
        return true;
    if (statement_is(statement, "selp", 4))
        return operand_may_be_constant(self, operands[3]) &&
               (operand_may_be_constant(self, operands[1]) || operand_may_be_constant(self, operands[2]));
    for (size_t i = 1; may && i < statement->operands.count; i++)
        may = operand_may_be_constant(self, operands[i]);
    return may;
}

/* Says whether any of their marks is new. */
static bool mark(const struct protecting *self, bool *marks, struct texts names)
{
    bool is_new = false;
    for (size_t i = 0; i < names.count; i++) {
        const struct ptx_register *known = registers_find(&self->registers, names.items[i]);
        is_new |= known && !marks[known->index];
        if (known)
            marks[known->index] = true;
    }
    return is_new;
}

static bool spread_constants(const struct protecting *self, size_t index, struct arena *scratch)
{
    const struct statement *statement = &self->body->items[index];
    return result_may_be_constant(self, statement) &&
           mark(self, self->may_be_constant, names_written(statement, scratch));
}

static bool writes_what_must_vary(const struct protecting *self, const struct statement *statement,
                                  struct arena *scratch)
{
    const struct texts names = names_written(statement, scratch);
    for (size_t i = 0; i < names.count; i++) {
        const struct ptx_register *written = registers_find(&self->registers, names.items[i]);
        if (written && self->must_vary[written->index])
            return result_may_be_constant(self, statement);
    }
    return false;
}

/* From the last statement back. An approximate division starts with the reciprocal of its last operand. */
static bool spread_needs(const struct protecting *self, size_t count_back, struct arena *scratch)
{
    const struct statement *statement = &self->body->items[self->body->count - 1 - count_back];
    if (effect_of(statement) != EFFECT_ARITHMETIC || !statement->operands.count)
        return false;
    const char *last = statement->operands.items[statement->operands.count - 1];
    if ((may_fuse(statement, "mul") && result_may_be_constant(self, statement)) ||
        writes_what_must_vary(self, statement, scratch)) {
        self->rewriter->keeps_sizes |= opcode_is(last, "%ntid %nctaid");
        return mark(self, self->must_vary, names_read(statement, scratch));
    }
    return has_modifier(statement->text, "approx full") && operand_may_be_constant(self, last) &&
           mark(self, self->must_vary, ptx_names_in(last, scratch));
}

/* False if it has not settled. */
static bool repeat(const struct protecting *self,
                   bool (*spread)(const struct protecting *, size_t, struct arena *))
{
    bool has_changed = true;
    for (int pass = 0; has_changed && pass < PASS_LIMIT; pass++) {
        struct arena scratch = {0};
        has_changed = false;
        for (size_t i = 0; i < self->body->count; i++)
            has_changed |= spread(self, i, &scratch);
        arena_free(&scratch);
    }
    return !has_changed;
}

/* Those that no rewrite makes constant. A regrouped thread can stand for whole rows, and knows which. */
static struct texts varying_indexes(const struct rewriter *rewriter, const struct grouping *grouping)
{
    static const char *const names[] = {"%tid.x", "%tid.y", "%tid.z"};
    const int axis_count = memory_is_zeros(grouping, sizeof *grouping) ? 3 : 1;
    struct texts indexes = {0};
    for (int axis = 0; axis < axis_count; axis++)
        if (rewriter->rewriting->block[axis] > MAX(grouping->adjacent, 1))
            texts_add(&indexes, rewriter->arena, names[axis]);
    return indexes;
}

void protect_rounding(struct rewriter *rewriter, const struct grouping *grouping)
{
    struct arena *arena = rewriter->arena;
    struct protecting self = {rewriter, rewriter_body(rewriter),
                              .registers = registers_of(rewriter_body(rewriter), arena),
                              .varying_indexes = varying_indexes(rewriter, grouping)};
    self.may_be_constant = arena_new(arena, self.registers.count, sizeof(bool));
    self.must_vary = arena_new(arena, self.registers.count, sizeof(bool));
    name_roundings(&self);
    const bool has_settled = repeat(&self, spread_constants) && repeat(&self, spread_needs);
    rewriter->keeps_sizes |= !has_settled;
    for (size_t i = 0; i < self.body->count; i++) {
        const struct statement *statement = &self.body->items[i];
        if (statement_is(statement, "ld.param", 2) &&
            (!has_settled || writes_what_must_vary(&self, statement, arena)))
            texts_add_once(&rewriter->kept_loads, arena, statement->operands.items[1]);
    }
    registers_free(&self.registers);
}
