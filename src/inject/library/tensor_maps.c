#include "inject/library/tensor_maps.h"

#include "base/text.h"
#include "core/tensor_map.h"
#include "inject/library/handles.h"
#include "inject/library/log.h"

#include <cuda.h>
#include <inttypes.h>
#include <string.h>

/* As CUPTI gives the arguments of cuTensorMapEncodeTiled. */
struct encoding_call {
    const char *encoded;
    uint32_t type, rank;
    uint64_t address;
    const uint64_t *dims, *strides;
    const uint32_t *box, *element_strides;
    uint32_t interleave, swizzle, l2_promotion, fills_nan;
};

static struct handles maps; /* by tensor_map_shape_key */

static int64_t size_of_number(uint32_t number, int64_t smallest)
{
    return number ? smallest << (number - 1) : 0;
}

/* A map that a space file cannot describe is left out, and is captured as plain bytes. */
void tensor_maps_hear_encoding(const struct cupti_call *call)
{
    const struct encoding_call *given = call->arguments;
    const uint64_t key = tensor_map_shape_key(given->encoded);
    if (memcmp(given->encoded, &given->address, sizeof given->address) != 0 || handles_find(&maps, key) ||
        given->swizzle > CU_TENSOR_MAP_SWIZZLE_128B || given->type > CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ)
        return;
    struct tensor_map *map = memory_new(1, sizeof *map);
    *map = (struct tensor_map){.swizzle = size_of_number(given->swizzle, 32),
                               .interleave = size_of_number(given->interleave, 16),
                               .l2_promotion = size_of_number(given->l2_promotion, 64),
                               .rank = given->rank,
                               .type = given->type,
                               .fills_nan = given->fills_nan};
    for (uint32_t i = 0; i < given->rank; i++) {
        map->dims[i] = (int64_t)given->dims[i];
        map->box[i] = given->box[i];
        map->element_strides[i] = given->element_strides[i];
        if (i)
            map->strides[i - 1] = (int64_t)given->strides[i - 1];
    }
    handles_put(&maps, key, map);
}

void tensor_maps_log(size_t job, const char *parameter, size_t size)
{
    for (size_t at = 0; at + TENSOR_MAP_BYTES <= size; at += TENSOR_MAP_ALIGNMENT) {
        const uint64_t key = tensor_map_shape_key(parameter + at);
        const struct tensor_map *map = handles_find(&maps, key);
        if (!map)
            continue;
        struct buf hex = {0};
        buf_add_hex(&hex, map, sizeof *map);
        log_record("tensor_map=%zu %" PRIu64 " %s", job, key, buf_text(&hex));
        buf_free(&hex);
    }
}
