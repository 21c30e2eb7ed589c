/* From a tensor map's expressions to its numbers. */
#ifndef SPACE_TENSOR_MAPS_H
#define SPACE_TENSOR_MAPS_H

#include "space/spec.h"

/* All but its place in the argument. It may break the driver's rules. */
bool tensor_map_build(const struct tensor_map_spec *spec, const struct bindings *bindings,
                      struct tensor_map *map, struct error *err);

#endif
