/* The plan of a reference that is a function, and what a Python file's function is told. */
#ifndef SPACE_FUNCTION_PLAN_H
#define SPACE_FUNCTION_PLAN_H

#include "space/spec.h"

/* Sets the workload's reference. Its buffers must be built. */
bool function_plan_build(const struct spec *spec, const struct bindings *bindings, struct arena *arena,
                         struct workload *workload, struct error *err);

#endif
