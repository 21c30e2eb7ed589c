/* What a tensor map, a CUtensorMap of tiles, is encoded from. Only the driver can encode one. */
#ifndef CORE_TENSOR_MAP_H
#define CORE_TENSOR_MAP_H

#include "base/error.h"
#include "base/key.h"
#include "base/memory.h"

#include <stdint.h>

enum {
    TENSOR_MAP_BYTES = 128,
    TENSOR_MAP_ALIGNMENT = 64,
    TENSOR_MAP_RANK_LIMIT = 5,
    TENSOR_MAP_BOX_LIMIT = 256,
    TENSOR_MAP_GRANULE = 16, /* bytes, of its address and its strides */
    FIRST_TENSOR_MAP_ARCH = 90,
};
#define TENSOR_MAP_DIM_LIMIT (INT64_C(1) << 32)

/* Keys hold its bytes, so it has no padding. The first dimension is the one along which memory runs. */
struct tensor_map {
    int64_t dims[TENSOR_MAP_RANK_LIMIT], box[TENSOR_MAP_RANK_LIMIT];
    int64_t strides[TENSOR_MAP_RANK_LIMIT - 1]; /* in bytes, of the second dimension and those after it */
    int64_t element_strides[TENSOR_MAP_RANK_LIMIT];
    int64_t swizzle, interleave, l2_promotion; /* in bytes; zero for none */
    int64_t into;                              /* bytes past the buffer's start */
    uint32_t buffer, rank;
    uint32_t type; /* the driver's number */
    uint32_t fills_nan;
    uint32_t offset;       /* within the argument */
    uint32_t is_in_memory; /* the argument holds its device address */
};

/* An encoded map starts with its address. This is equal for maps that differ in nothing else, and is never
 * zero. */
static inline uint64_t tensor_map_shape_key(const void *encoded)
{
    return key_of((const char *)encoded + sizeof(uint64_t), TENSOR_MAP_BYTES - sizeof(uint64_t)).low | 1;
}

struct tensor_map_type {
    const char *name;
    uint32_t bytes;
    bool is_float;
};

/* By the driver's number. Null past the last. */
const struct tensor_map_type *tensor_map_type(uint32_t number);
/* Takes these types' names, and that of any scalar or vector, whose scalars the map then counts. */
bool tensor_map_type_parse(const char *name, uint32_t *number, struct error *err);

/* The driver's number for a swizzle, an interleave or a promotion, whose least size is `smallest`. */
uint32_t tensor_map_size_number(int64_t bytes, int64_t smallest);

/* What its address and its strides must be multiples of. */
int64_t tensor_map_granule(const struct tensor_map *map);
/* The bytes from its buffer's start to its last element's end. */
double tensor_map_reach(const struct tensor_map *map);
/* The first of the driver's rules that it breaks, as in "box[1] is 512; the driver allows 1 to 256"; or null.
 */
const char *tensor_map_broken_rule(const struct tensor_map *map, struct arena *arena);

#endif
