/* The small parts of PTX text: names, an opcode's modifiers, numbers and addresses. */
#ifndef REWRITE_WORDS_H
#define REWRITE_WORDS_H

#include "base/text.h"

/* Of the name that the text starts with, or zero. */
size_t ptx_name_length(const char *text);
bool ptx_is_name(const char *text);
/* Without directives, numbers and strings. "%tid.x" gives "%tid". */
struct texts ptx_names_in(const char *text, struct arena *arena);
/* The text with each use of the name replaced. */
const char *ptx_replace_name(const char *text, const char *name, const char *replacement,
                             struct arena *arena) NEVER_NULL;

/* Whether the opcode is, or starts with, one of these space-separated words: "ld.param" fits "ld.param.u32".
 */
bool opcode_is(const char *opcode, const char *words);
/* Whether an opcode or a declaration has one of these modifiers, which are given without their dots. */
bool has_modifier(const char *text, const char *words);
/* The text with the first such modifier replaced. */
const char *replace_modifier(const char *text, const char *word, const char *replacement,
                             struct arena *arena) NEVER_NULL;

struct ptx_type {
    char kind; /* 'b', 'u', 's', 'f', or 'p' for a predicate; zero for any other */
    uint32_t bits;
};
/* The type that is this many modifiers from the end. */
struct ptx_type opcode_type(const char *opcode, size_t back);
bool type_is_integer(struct ptx_type type);

/* An integer, or the bits of a float that is written as 0f or 0d. */
bool ptx_read_number(const char *operand, uint64_t *bits);

struct address {
    const char *base; /* a register, a variable or a parameter */
    int64_t offset;
};
/* False unless it is like [base] or [base+4]. */
bool ptx_read_address(const char *operand, struct arena *arena, struct address *address);

#endif
