/* Makes expression nodes for the parser, folding what is constant. Lists are computed here, once. */
#ifndef EXPR_BUILD_H
#define EXPR_BUILD_H

#include "expr/expr.h"

/* Each function returns null on error, and when given a null operand, so that calls can nest. */
struct builder {
    const struct scope *scope;
    struct error *err;
};

struct expr *build_node(struct builder *builder, enum operation operation, const struct expr **operands,
                        size_t count);
const struct expr *build_constant(struct builder *builder, struct value value);
const struct expr *build_unary(struct builder *builder, enum operation operation, const struct expr *operand);
const struct expr *build_binary(struct builder *builder, enum operation operation, const struct expr *left,
                                const struct expr *right);
const struct expr *build_list(struct builder *builder, const struct expr **items, size_t count);
/* OP_IN or OP_SUBSCRIPT. */
const struct expr *build_on_list(struct builder *builder, enum operation operation, const struct expr *first,
                                 const struct expr *list);
const struct expr *build_call(struct builder *builder, const char *name, const struct expr **arguments,
                              size_t count);
/* `[body for variable in list if filter]`; the filter may be null. */
const struct expr *build_comprehension(struct builder *builder, const struct expr *body,
                                       struct expr *variable, const struct expr *list,
                                       const struct expr *filter);

#endif
