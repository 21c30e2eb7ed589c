/* At which sizes a variant can run. */
#ifndef SPACE_VALIDITY_H
#define SPACE_VALIDITY_H

#include "space/spec.h"

/* Whether it meets the constraints, its arguments fit their types, and its launches the device's limits. This
 * must not accept a size that the header's _VALID, in export/formulas.c, refuses. */
bool spec_is_valid_at(const struct spec *spec, const struct bindings *bindings, int64_t static_shared_bytes);
/* A bit for each parameter that has a say in how that depends on the problem. */
uint64_t spec_validity_parameters(const struct spec *spec);

struct problems {
    const struct value **items;
    size_t count;
};

/*
 * Appends problems like those given, at sizes that tell variants apart: powers of two and their odd
 * multiples, the numbers in the parameters and the constraints, and their neighbours.
 */
void spec_add_probe_sizes(const struct spec *spec, struct arena *arena, struct problems *probes);

#endif
