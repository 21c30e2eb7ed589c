/* From a tensor map's expressions to its numbers. */
#ifndef SPACE_TENSOR_MAPS_H
#define SPACE_TENSOR_MAPS_H

#include "space/spec.h"

/* All but its place in the argument. It may break the driver's rules. */
bool tensor_map_build(const struct tensor_map_spec *spec, const struct bindings *bindings,
                      struct tensor_map *map, struct error *err);
/* The argument that would pass the map's buffer. It has the same place as that buffer's own argument, if any.
 */
const struct argument_spec *tensor_map_buffer_argument(const struct spec *spec,
                                                       const struct tensor_map_spec *map,
                                                       struct arena *arena) NEVER_NULL;

#endif
