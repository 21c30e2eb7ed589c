/*
 * What each name in a program's sources may stand for, read from the text alone. It knows two kinds of scope:
 * one function, and everything else. A name may have many definitions.
 */
#ifndef SOURCE_DEFINITIONS_H
#define SOURCE_DEFINITIONS_H

#include "base/key.h"
#include "source/constants.h"

enum { NO_MEMBER = -1 };

enum definition_kind {
    DEFINITION_CONSTANT, /* a macro too */
    DEFINITION_VARIABLE, /* its first value, or an assignment to it */
    DEFINITION_COUNTER,  /* of a for loop */
    DEFINITION_FUNCTION,
    DEFINITION_TYPE,
};

struct definition {
    enum definition_kind kind;
    struct cursor name;
    struct token_range range;      /* a value; or all of a function or a type, from any `template` on */
    int member;                    /* the axis in `name.x = value`; or NO_MEMBER */
    bool is_device_code;           /* a function that a kernel may call */
    const struct definition *next; /* of the same name and scope, and earlier */
};

struct definitions {
    const struct token_list *files;
    size_t file_count;
    const struct definition **functions;
    size_t function_count;
    struct map latest; /* from a scope and a name to the address of a definition */
    struct arena *arena;
};

/* The files must outlive it. */
struct definitions definitions_read(const struct token_list *files, size_t file_count, struct arena *arena);
void definitions_free(struct definitions *definitions);

/* The first of a chain, or null. `function` is null for the outer scope. */
const struct definition *definitions_find(const struct definitions *definitions,
                                          const struct definition *function, const char *name, size_t length);
/* Null outside all functions. */
const struct definition *definitions_function_at(const struct definitions *definitions, struct cursor at);

/* Of `.x`, `.y` or `.z` after the name; or NO_MEMBER. */
int member_after(struct cursor name);
/* False for the name after `.` or `->`. */
bool name_stands_alone(struct cursor at);

#endif
