/* The rewrites as parameters of a space, and what a variant's rewrites may assume. */
#ifndef SPACE_AUTOMATIC_H
#define SPACE_AUTOMATIC_H

#include "rewrite/rewrite.h"
#include "space/spec.h"

/* The values that are tried unless the user gives others. The first is off. */
struct axis automatic_values(const struct rewrite *rewrite, struct arena *arena);
/* Negative if the rewrite has no such value. */
int32_t automatic_choice(const struct rewrite *rewrite, struct value value);
/* A bit for each parameter that is a rewrite. */
uint64_t automatic_parameters(const struct spec *spec);
/* Whether the values ask for any rewrite. */
bool automatic_rewrites(const struct spec *spec, const struct value *values);
/* Fails if a rewrite's parameter has been given a value that means nothing. */
bool automatic_check_values(const struct spec *spec, const char *place, struct error *err);

/* Null if the values ask for no rewrite. The step must have its launch and its arguments. */
const struct rewriting *automatic_rewriting(const struct spec *spec, const struct value *values,
                                            const struct step *step, const struct workload *workload,
                                            struct arena *arena);

#endif
