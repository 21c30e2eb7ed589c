/* Constants as a source writes them: the values of #defines, of const and constexpr names, and of enums. */
#ifndef SOURCE_CONSTANTS_H
#define SOURCE_CONSTANTS_H

#include "source/cursor.h"

/* A piece of one line. Both count from 1, and the column counts bytes. */
struct site {
    uint32_t line, column;
    const char *text;
};

/* The tokens before `end`. */
struct token_range {
    struct cursor first, end;
};

/* Without the parentheses that enclose it all. */
struct token_range range_unwrap(struct token_range range);

/* Whether the name is one that a #define gives a value, and which. It may take parameters. */
bool macro_value(struct cursor name, struct token_range *value);
/* Whether `name = value` is declared const or constexpr here, or in an enum. */
bool name_is_constant(struct cursor name);

/* The values that the tokens give this name, each of them on one line. No #if is evaluated. */
size_t constant_find(const struct token_list *tokens, const char *name, struct arena *arena,
                     struct site **sites);
/* The line's numbers, trues and falses, in order. */
size_t literals_on_line(const struct token_list *tokens, uint32_t line, struct arena *arena,
                        struct site **sites);
/* From a whole number such as 16, 0x40 or 256u. `suffix` may be null. */
bool literal_read(const char *text, int64_t *number, const char **suffix);

#endif
