/* What an instruction does, as far as the rewrites need to know. */
#ifndef REWRITE_INSTRUCTIONS_H
#define REWRITE_INSTRUCTIONS_H

#include "rewrite/module.h"
#include "rewrite/words.h"

enum effect {
    EFFECT_NONE,       /* it is no instruction, or only a hint */
    EFFECT_ARITHMETIC, /* it sets its first operand from the others */
    EFFECT_LOAD,       /* from memory or a texture */
    EFFECT_STORE,
    EFFECT_ATOMIC,
    EFFECT_WARP, /* the lanes of a warp work together */
    EFFECT_BARRIER,
    EFFECT_ORDER, /* it orders memory, or waits */
    EFFECT_BRANCH,
    EFFECT_CALL,
    EFFECT_UNKNOWN,
};

enum effect effect_of(const struct statement *statement);
/* Whether it is an instruction with one of these opcodes, as in opcode_is, and this many operands. */
bool statement_is(const struct statement *statement, const char *opcodes, size_t operand_count);
/* The names that it may write: all that it has, if it is not known. */
struct texts names_written(const struct statement *statement, struct arena *arena);
/* With its guard's. */
struct texts names_read(const struct statement *statement, struct arena *arena);
/* The operand in brackets; or null. */
const char *address_operand(const struct statement *statement);
/* A copy with each use of the name replaced. */
struct statement statement_rename(struct statement statement, const char *name, const char *replacement,
                                  struct arena *arena);

#endif
