/* From a spec and values for its names to the plans that a GPU runs. */
#ifndef SPACE_PLAN_H
#define SPACE_PLAN_H

#include "space/arguments.h"

/* The workload gives the buffers' types. */
bool plan_build(const struct spec *spec, const struct steps *steps, const struct workload *workload,
                const struct bindings *bindings, struct arena *arena, struct plan *plan, struct error *err);

/* Sets only the step's launch and carve-out. */
bool step_build_launch(const struct step_spec *spec, const struct bindings *bindings, struct step *step,
                       struct error *err);
/* `scalar` is that of the buffer's elements. */
bool step_build_memset(const struct step_spec *spec, enum scalar scalar, const struct bindings *bindings,
                       struct step *step, struct error *err);

/* Null if all hold; otherwise the first constraint that does not. */
bool spec_broken_constraint(const struct spec *spec, const struct bindings *bindings,
                            const struct expr **broken, struct error *err);

#endif
