/* A PTX module, parsed down to its instructions' operands. Comments and debugging information are dropped. */
#ifndef REWRITE_MODULE_H
#define REWRITE_MODULE_H

#include "base/text.h"

enum statement_kind {
    STATEMENT_INSTRUCTION,
    STATEMENT_LABEL,
    STATEMENT_DIRECTIVE,
    STATEMENT_OPEN,
    STATEMENT_CLOSE
};

struct statement {
    enum statement_kind kind;
    const char *text;      /* an opcode with its modifiers, a label's name, or a whole directive */
    const char *guard;     /* as in "%p1" or "!%p1"; or null */
    struct texts operands; /* without spaces */
};

struct statements {
    struct statement *items;
    size_t count;
};

enum item_kind { ITEM_KERNEL, ITEM_FUNCTION, ITEM_VARIABLE, ITEM_PRAGMA };

/* Something at the top level. A function that is declared before it is defined is two items. */
struct item {
    enum item_kind kind;
    const char *name;        /* empty for a pragma */
    const char *head;        /* of a function, up to the end of its parameters; otherwise all of it */
    struct texts parameters; /* their names */
    struct texts settings;   /* such as ".maxntid 256, 1, 1" */
    bool has_body;
    struct statements body;
};

struct ptx_module {
    int32_t version; /* 90 for ISA 9.0 */
    int32_t arch;
    char suffix;
    struct item *items;
    size_t count;
};

enum { PTX_BYTE_LIMIT = 256 << 20 };

/* The error says what was not understood. */
bool ptx_parse(const char *text, struct arena *arena, struct ptx_module *module, struct error *err);
/* Appends them. The text has no comments, and no function's outer braces. */
bool ptx_parse_statements(const char *text, struct arena *arena, struct statements *statements);
void ptx_print(const struct ptx_module *module, struct buf *out);

#endif
