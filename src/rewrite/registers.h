/* A function's registers. Those of one name in several scopes count as one, so what is known holds for each.
 */
#ifndef REWRITE_REGISTERS_H
#define REWRITE_REGISTERS_H

#include "base/key.h"
#include "rewrite/instructions.h"

struct ptx_register {
    size_t index;
    uint32_t bits; /* 1 for a predicate; zero for a vector, or if it has several types */
    size_t writes, reads;
    const struct statement *last_write;
};

struct registers {
    struct ptx_register *items; /* those that are used */
    size_t count;
    struct map by_name;
};

struct registers registers_of(const struct statements *body, struct arena *arena);
/* Null unless the operand is a declared register and no more. */
struct ptx_register *registers_find(const struct registers *registers, const char *operand);
void registers_free(struct registers *registers);

#endif
