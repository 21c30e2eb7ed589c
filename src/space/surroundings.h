/* What a workload has beside its data: its buffers' addresses, its textures, and the context's limits. */
#ifndef SPACE_SURROUNDINGS_H
#define SPACE_SURROUNDINGS_H

#include "space/spec.h"

/* The workload's buffers must be built. */
bool surroundings_build(const struct spec *spec, const struct bindings *bindings, struct arena *arena,
                        struct workload *workload, struct error *err);
bool limits_build(const struct spec *spec, const struct bindings *bindings, struct limits *limits,
                  struct error *err);

#endif
