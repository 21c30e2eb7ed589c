/* What a step gives the compiler: macros, options and its kernel's name. */
#ifndef SPACE_UNITS_H
#define SPACE_UNITS_H

#include "space/spec.h"

struct macros {
    struct macro *items;
    size_t count;
};

/* The one that these parameters choose. */
const struct source_spec *step_source(const struct step_spec *step, const struct bindings *bindings,
                                      struct arena *arena, struct error *err);
bool step_may_use(const struct step_spec *step, const struct source_spec *source);
/* The parameters and defines that the step's source may read. */
bool step_macros(const struct spec *spec, const struct step_spec *step, const struct bindings *bindings,
                 struct arena *arena, struct macros *macros, struct error *err);
/* With the values of parameters, defines and problem entries written into its template arguments. */
const char *step_kernel_name(const struct spec *spec, const struct step_spec *step,
                             const struct bindings *bindings, struct arena *arena, struct error *err);
/* A unit with no kernels yet. Unless `tuned`, it leaves out the options that depend on parameters. */
bool step_unit(const struct spec *spec, const struct step_spec *step, const struct bindings *bindings,
               bool tuned, struct arena *arena, struct unit *unit, struct error *err);

/* The parameters and problem entries that reach a compiler in the tuned steps. */
struct uses spec_compiled_uses(const struct spec *spec);

/* Whether NVRTC compiles any of the tuned steps. */
bool spec_uses_nvrtc(const struct spec *spec);
/* The parameters that the tuned steps have in their kernels' template arguments. */
uint64_t spec_template_parameters(const struct spec *spec);

/* The parameters that the tuned steps' conditions and launches read. */
uint64_t spec_launch_parameters(const struct spec *spec);

#endif
