/* Expressions: a subset of Python, with Python's meaning in 64-bit integers and doubles. */
#ifndef EXPR_EXPR_H
#define EXPR_EXPR_H

#include "core/target.h"
#include "core/value.h"

enum {
    EXPR_TEXT_LIMIT = 16384,
    EXPR_DEPTH_LIMIT = 200,
    LIST_LIMIT = 100000,
    EXPR_COST_LIMIT = 1000000, /* terms and list items, over a whole file */
    NAME_LIMIT = 64,           /* parameters, and problem entries: one bit each in `struct uses` */
};

/* The names an expression may use. */
struct scope {
    struct arena *arena;
    struct texts parameters, problem;
    bool has_device, has_index;
    uint64_t *cost;         /* spent so far */
    struct texts *warnings; /* may be null */
};

struct uses {
    uint64_t parameters, problem;
    bool device, sms, index;
};
void uses_add(struct uses *uses, struct uses more);

struct bindings {
    const struct value *parameters, *problem;
    const struct target *device;
    int64_t index;
};

enum operation {
    OP_CONSTANT,
    OP_PARAMETER,
    OP_PROBLEM,
    OP_DEVICE,
    OP_INDEX,
    OP_LOOP_VARIABLE,
    OP_LIST,
    OP_SUBSCRIPT,
    OP_IN,
    OP_CHOOSE,
    OP_AND,
    OP_OR,
    OP_NOT,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_FLOOR_DIVIDE,
    OP_MODULO,
    OP_POWER,
    OP_BIT_AND,
    OP_BIT_OR,
    OP_BIT_XOR,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_CDIV,
    OP_MIN,
    OP_MAX,
    OP_NEGATE,
    OP_INVERT,
    OP_ABS,
    OP_INT,
    OP_FLOAT,
    OP_FLOOR,
    OP_CEIL,
    OP_SIN,
    OP_COS,
    OP_SQRT,
    OP_EXP,
    OP_LOG,
    OP_LOG2,
    OP_SIZEOF,
};

struct expr {
    enum operation operation;
    struct value constant;
    size_t slot; /* which parameter or problem entry; or the offset of a field of the target */
    const struct expr **operands;
    size_t operand_count;
    struct uses uses;
    uint32_t depth, terms;
    const char *place; /* on a whole expression: "file:line:column" */
    const char *text;  /* on a whole expression */
};

/* `a, b` parses as a list. The place prefixes errors, now and at evaluation. */
const struct expr *expr_parse(const struct scope *scope, const char *text, const char *place,
                              struct error *err);
const struct expr *expr_constant(struct arena *arena, struct value value, const char *place);
/* A list's items as whole expressions, or else the expression alone. */
const struct expr **expr_items(struct arena *arena, const struct expr *expr, size_t *count);

bool expr_evaluate(const struct expr *expr, const struct bindings *bindings, struct value *value,
                   struct error *err);
bool expr_truth(const struct expr *expr, const struct bindings *bindings, bool *truth, struct error *err);
bool expr_real(const struct expr *expr, const struct bindings *bindings, double *real, struct error *err);
/* A whole number that is not negative. */
bool expr_size(const struct expr *expr, const struct bindings *bindings, int64_t *size, struct error *err);
/* A word, which the caller parses. */
bool expr_type_name(const struct expr *expr, const struct bindings *bindings, const char **name,
                    struct error *err);

/* False for a word that has a meaning in expressions. */
bool expr_name_is_free(const char *name);

#endif
