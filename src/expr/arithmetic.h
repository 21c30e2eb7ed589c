/* The operators and functions of expressions, on values. */
#ifndef EXPR_ARITHMETIC_H
#define EXPR_ARITHMETIC_H

#include "expr/expr.h"

/* For the operations from OP_EQUAL to OP_MAX. */
bool arithmetic_binary(enum operation operation, struct value a, struct value b, struct value *out,
                       struct error *err);
/* For the operations from OP_NEGATE on. */
bool arithmetic_unary(enum operation operation, struct value a, struct value *out, struct error *err);

#endif
