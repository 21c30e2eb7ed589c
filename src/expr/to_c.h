/* Expressions as C, in 64 bits and with the same meaning, for fills and exported headers. */
#ifndef EXPR_TO_C_H
#define EXPR_TO_C_H

#include "expr/expr.h"

struct c_printer {
    const char *prefix;         /* of the helper functions' names */
    const char *const *problem; /* the C for each problem entry that stays variable, else null; may be null */
    const char *sms;            /* the C for device.sms, or null to fold it */
    uint64_t helpers_used;
};

/* Folds all that does not stay variable, by `bindings`. A fill's index is printed as `i`. */
bool expr_print_c(struct c_printer *printer, const struct expr *expr, const struct bindings *bindings,
                  struct buf *out, struct error *err);
/* The same as a long long, and as a condition. */
bool expr_print_c_integer(struct c_printer *printer, const struct expr *expr, const struct bindings *bindings,
                          struct buf *out, struct error *err);
bool expr_print_c_truth(struct c_printer *printer, const struct expr *expr, const struct bindings *bindings,
                        struct buf *out, struct error *err);
bool expr_stays_variable(const struct c_printer *printer, const struct expr *expr);

/* Defines the helpers used so far. `fault` is what one yields where Python would raise an error. */
void expr_print_c_helpers(const struct c_printer *printer, const char *qualifiers, const char *fault,
                          struct buf *out);
bool expr_c_needs_math(const struct c_printer *printer);

#endif
