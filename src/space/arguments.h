/* From an argument's spec to the bytes that a kernel is given. */
#ifndef SPACE_ARGUMENTS_H
#define SPACE_ARGUMENTS_H

#include "space/spec.h"

bool evaluate_type(const struct expr *expr, const struct bindings *bindings, struct type *type,
                   struct error *err);
/* For a `key` that is `live`, where no caller has given it. Returns false. */
bool refuse_without_caller(const char *place, const char *name, const char *key, struct error *err);
/* Lays a struct out as C does. */
bool argument_build(const struct argument_spec *spec, const struct bindings *bindings, struct arena *arena,
                    struct argument *argument, struct error *err);
/* The same with zeros for its values, which may be live. */
bool argument_lay_out(const struct argument_spec *spec, const struct bindings *bindings, struct arena *arena,
                      struct argument *argument, struct error *err);
/* The argument that would pass a buffer. It has the same place as that buffer's own argument, if any. */
const struct argument_spec *argument_of_buffer(const struct spec *spec, int32_t buffer,
                                               struct arena *arena) NEVER_NULL;

#endif
