/* From a spec and a problem to the buffers of a workload. This is where data files are read. */
#ifndef SPACE_BUFFERS_H
#define SPACE_BUFFERS_H

#include "space/spec.h"

/* At an `also_at` size, only the start of a data file is used, and `expect` files do not apply. */
bool buffers_build(const struct spec *spec, const struct bindings *bindings, bool is_tuned_size,
                   struct arena *arena, struct workload *workload, struct error *err);

/* Makes the buffer's fill a generated kernel that computes the expression for each index. */
bool fill_plan_build(const struct expr *fill, const struct bindings *bindings, uint32_t index,
                     struct buffer *buffer, struct arena *arena, struct error *err);

#endif
