/* Text with `${expression}` holes, as in PTX sources and compiler options. */
#ifndef EXPR_TEMPLATE_H
#define EXPR_TEMPLATE_H

#include "expr/expr.h"

struct text_template {
    const char *body; /* with MARK_VALUE in place of each hole */
    const struct expr **holes;
    size_t hole_count;
    struct uses uses;
};

/* With `whole_file`, errors name `place` and the hole's line and column in it. */
bool template_parse(const struct scope *scope, const char *text, const char *place, bool whole_file,
                    struct text_template *out, struct error *err);
const char *template_fill(const struct text_template *template, const struct bindings *bindings,
                          struct arena *arena, struct error *err);

#endif
