/* From an argument's spec to the bytes that a kernel is given. */
#ifndef SPACE_ARGUMENTS_H
#define SPACE_ARGUMENTS_H

#include "space/spec.h"

bool evaluate_type(const struct expr *expr, const struct bindings *bindings, struct type *type,
                   struct error *err);
/* Lays a struct out as C does. */
bool argument_build(const struct argument_spec *spec, const struct bindings *bindings, struct arena *arena,
                    struct argument *argument, struct error *err);

#endif
