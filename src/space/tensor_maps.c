#include "space/tensor_maps.h"

static bool build_size(const struct expr *given, const struct bindings *bindings, int64_t *size,
                       struct error *err)
{
    return !given || expr_size(given, bindings, size, err);
}

static bool build_type(const struct expr *given, const struct bindings *bindings, uint32_t *type,
                       struct error *err)
{
    const char *name = NULL;
    if (!expr_type_name(given, bindings, &name, err))
        return false;
    return tensor_map_type_parse(name, type, err) || error_prefix(err, "%s: ", given->place);
}

/* Unless they are given, the strides are those of a tensor with no gaps. */
static bool build_strides(const struct tensor_map_spec *spec, const struct bindings *bindings,
                          struct tensor_map *map, struct error *err)
{
    int64_t dense = tensor_map_type(map->type)->bytes;
    for (uint32_t i = 0; i + 1 < map->rank; i++) {
        if (__builtin_mul_overflow(dense, map->dims[i], &dense))
            dense = INT64_MAX;
        map->strides[i] = dense;
        if (!build_size(spec->strides[i], bindings, &map->strides[i], err))
            return false;
    }
    return true;
}

bool tensor_map_build(const struct tensor_map_spec *spec, const struct bindings *bindings,
                      struct tensor_map *map, struct error *err)
{
    *map = (struct tensor_map){.buffer = (uint32_t)spec->buffer,
                               .rank = spec->rank,
                               .fills_nan = spec->fills_nan,
                               .is_in_memory = spec->is_in_memory};
    for (uint32_t i = 0; i < map->rank; i++) {
        map->element_strides[i] = 1;
        if (!build_size(spec->dims[i], bindings, &map->dims[i], err) ||
            !build_size(spec->box[i], bindings, &map->box[i], err) ||
            !build_size(spec->element_strides[i], bindings, &map->element_strides[i], err))
            return false;
    }
    return build_type(spec->type, bindings, &map->type, err) && build_strides(spec, bindings, map, err) &&
           build_size(spec->offset, bindings, &map->into, err) &&
           build_size(spec->swizzle, bindings, &map->swizzle, err) &&
           build_size(spec->interleave, bindings, &map->interleave, err) &&
           build_size(spec->l2_promotion, bindings, &map->l2_promotion, err);
}
