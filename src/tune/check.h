/* Compiles a space's variants with no GPU. */
#ifndef TUNE_CHECK_H
#define TUNE_CHECK_H

#include "tune/tuning.h"

/* A variant is ok if it compiles and fits the target. The run lives in the arena, and borrows from the spec.
 */
const struct run *check_space(const struct context *context, const struct spec *spec,
                              const struct target *target, const struct tune_settings *settings,
                              struct observer observer, struct arena *arena, struct error *err);

#endif
