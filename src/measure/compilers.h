/* Chooses the toolchain for a space, and keys all that its compiler can reach. */
#ifndef MEASURE_COMPILERS_H
#define MEASURE_COMPILERS_H

#include "compile/toolchain.h"
#include "space/spec.h"

/* `spec` may be null. With `as_nvcc`, its sources are taken to be for nvcc, whatever it says. */
bool compilers_choose(const struct context *context, const struct spec *spec, const struct target *target,
                      bool as_nvcc, struct toolchain *toolchain, struct arena *arena, struct error *err);
/* The same source, for nvcc. PTX stays as it is. */
const struct source *source_for_nvcc(const struct source *source, struct arena *arena) NEVER_NULL;

#endif
