#include "rewrite/instructions.h"

static const struct {
    enum effect effect;
    const char *opcodes;
} rows[] = {
    {EFFECT_ARITHMETIC, "mov add fma mul sub setp shl cvt and shr selp cvta mad div max min xor or not neg "
                        "abs rem rcp sqrt rsqrt ex2 lg2 "
                        "sin cos tanh addc subc madc bfe bfi bfind bmsk brev clz cnot copysign createpolicy "
                        "dp2a dp4a fns isspacep lop3 "
                        "mad24 mul24 popc prmt sad set shf slct szext testp"},
    {EFFECT_ORDER, "membar fence nanosleep griddepcontrol"},
    {EFFECT_UNKNOWN, "st.async st.bulk red.async"},
    {EFFECT_LOAD, "ld ldu tex tld4 txq"},
    {EFFECT_STORE, "st"},
    {EFFECT_BRANCH, "bra ret exit trap"},
    {EFFECT_ATOMIC, "atom red"},
    {EFFECT_WARP, "shfl vote match redux activemask mma movmatrix"},
    {EFFECT_BARRIER, "bar barrier"},
    {EFFECT_CALL, "call"},
    {EFFECT_NONE, "prefetch prefetchu"},
};

enum effect effect_of(const struct statement *statement)
{
    if (statement->kind != STATEMENT_INSTRUCTION)
        return EFFECT_NONE;
    if (opcode_is(statement->text, "barrier.cluster")) /* it also orders memory between blocks */
        return EFFECT_ORDER;
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (opcode_is(statement->text, rows[i].opcodes))
            return rows[i].effect;
    return EFFECT_UNKNOWN;
}

bool statement_is(const struct statement *statement, const char *opcodes, size_t operand_count)
{
    return statement->kind == STATEMENT_INSTRUCTION && statement->operands.count == operand_count &&
           opcode_is(statement->text, opcodes);
}

static bool writes_first_operand(const struct statement *statement, enum effect effect)
{
    return statement->operands.count && (effect == EFFECT_ARITHMETIC || effect == EFFECT_LOAD ||
                                         effect == EFFECT_WARP || opcode_is(statement->text, "atom"));
}

static struct texts names_from(const struct statement *statement, size_t first, struct arena *arena)
{
    struct texts names = {0};
    for (size_t i = first; i < statement->operands.count; i++) {
        const struct texts more = ptx_names_in(statement->operands.items[i], arena);
        for (size_t k = 0; k < more.count; k++)
            texts_add(&names, arena, more.items[k]);
    }
    return names;
}

struct texts names_written(const struct statement *statement, struct arena *arena)
{
    const enum effect effect = effect_of(statement);
    if (writes_first_operand(statement, effect))
        return ptx_names_in(statement->operands.items[0], arena);
    if (effect == EFFECT_UNKNOWN || effect == EFFECT_CALL || effect == EFFECT_BARRIER)
        return names_from(statement, 0, arena);
    return (struct texts){0};
}

struct texts names_read(const struct statement *statement, struct arena *arena)
{
    struct texts names = names_from(statement, writes_first_operand(statement, effect_of(statement)), arena);
    if (statement->guard)
        texts_add(&names, arena, statement->guard + (*statement->guard == '!'));
    return names;
}

const char *address_operand(const struct statement *statement)
{
    for (size_t i = 0; i < statement->operands.count; i++)
        if (*statement->operands.items[i] == '[')
            return statement->operands.items[i];
    return NULL;
}

struct statement statement_rename(struct statement statement, const char *name, const char *replacement,
                                  struct arena *arena)
{
    const struct texts operands = statement.operands;
    statement.operands = (struct texts){0};
    for (size_t i = 0; i < operands.count; i++)
        texts_add(&statement.operands, arena, ptx_replace_name(operands.items[i], name, replacement, arena));
    if (statement.guard)
        statement.guard = ptx_replace_name(statement.guard, name, replacement, arena);
    return statement;
}
