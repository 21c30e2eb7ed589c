#include "core/tensor_map.h"

#include "core/type.h"

#include <inttypes.h>

enum { ELEMENT_STRIDE_LIMIT = 8 };
static const int64_t STRIDE_LIMIT = INT64_C(1) << 40;

/* In the order of CUtensorMapDataType. */
static const struct tensor_map_type types[] = {
    {"uint8", 1, false},       {"uint16", 2, false},  {"uint32", 4, false},     {"int32", 4, false},
    {"uint64", 8, false},      {"int64", 8, false},   {"float16", 2, true},     {"float32", 4, true},
    {"float64", 8, true},      {"bfloat16", 2, true}, {"float32_ftz", 4, true}, {"tfloat32", 4, true},
    {"tfloat32_ftz", 4, true},
};

const struct tensor_map_type *tensor_map_type(uint32_t number)
{
    return number < COUNT_OF(types) ? &types[number] : NULL;
}

static bool find_type(const char *name, uint32_t *number)
{
    for (*number = 0; *number < COUNT_OF(types); ++*number)
        if (text_equal(types[*number].name, name))
            return true;
    return false;
}

bool tensor_map_type_parse(const char *name, uint32_t *number, struct error *err)
{
    struct type type;
    if (find_type(name, number))
        return true;
    if (!type_parse(name, &type, err))
        return false;
    /* The driver lacks the other narrow types, and moves them as plain bits. */
    return find_type(scalar_row(type.scalar)->name, number) ||
           find_type(scalar_bytes(type.scalar) == 1 ? "uint8" : "uint16", number);
}

uint32_t tensor_map_size_number(int64_t bytes, int64_t smallest)
{
    uint32_t number = 0;
    for (int64_t size = smallest; size <= bytes; size *= 2)
        number++;
    return number;
}

int64_t tensor_map_granule(const struct tensor_map *map)
{
    return MAX(map->interleave, TENSOR_MAP_GRANULE);
}

double tensor_map_reach(const struct tensor_map *map)
{
    double reach = (double)map->into + (double)map->dims[0] * types[map->type].bytes;
    for (uint32_t i = 1; i < map->rank; i++)
        reach += (double)(map->dims[i] - 1) * (double)map->strides[i - 1];
    return reach;
}

static const char *out_of_range(const char *key, const int64_t *sizes, uint32_t count, int64_t most,
                                struct arena *arena)
{
    for (uint32_t i = 0; i < count; i++)
        if (sizes[i] < 1 || sizes[i] > most)
            return arena_printf(arena, "%s[%u] is %" PRId64 "; the driver allows 1 to %" PRId64, key, i,
                                sizes[i], most);
    return NULL;
}

static const char *broken_range(const struct tensor_map *map, struct arena *arena)
{
    const char *broken = out_of_range("dims", map->dims, map->rank, TENSOR_MAP_DIM_LIMIT, arena);
    broken = broken ? broken : out_of_range("box", map->box, map->rank, TENSOR_MAP_BOX_LIMIT, arena);
    return broken ? broken
                  : out_of_range("element_strides", map->element_strides, map->rank, ELEMENT_STRIDE_LIMIT,
                                 arena);
}

static const char *broken_choice(const struct tensor_map *map, struct arena *arena)
{
    const struct {
        const char *key;
        int64_t bytes, allowed[3];
        const char *text;
    } choices[] = {
        {"swizzle", map->swizzle, {32, 64, 128}, "0, 32, 64 or 128"},
        {"interleave", map->interleave, {16, 32}, "0, 16 or 32"},
        {"l2_promotion", map->l2_promotion, {64, 128, 256}, "0, 64, 128 or 256"},
    };
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        const int64_t bytes = choices[i].bytes, *allowed = choices[i].allowed;
        if (bytes && bytes != allowed[0] && bytes != allowed[1] && bytes != allowed[2])
            return arena_printf(arena, "%s is %" PRId64 "; the driver allows %s", choices[i].key, bytes,
                                choices[i].text);
    }
    if (map->fills_nan && !types[map->type].is_float)
        return arena_printf(arena, "it fills with NaN, which %s lacks", types[map->type].name);
    return NULL;
}

static const char *broken_alignment(const struct tensor_map *map, struct arena *arena)
{
    const int64_t granule = tensor_map_granule(map);
    if (map->into % granule)
        return arena_printf(arena, "offset is %" PRId64 " bytes, which is not a multiple of %" PRId64,
                            map->into, granule);
    for (uint32_t i = 0; i + 1 < map->rank; i++)
        if (map->strides[i] % granule || map->strides[i] >= STRIDE_LIMIT)
            return arena_printf(arena,
                                "the stride of dims[%u] is %" PRId64
                                " bytes; the driver needs a multiple of %" PRId64 " below 2^40",
                                i + 1, map->strides[i], granule);
    return NULL;
}

/* The driver's manual differs on interleaved maps. tests/gpu/test_tensor_maps.py asks the driver itself. */
static const char *broken_layout(const struct tensor_map *map, struct arena *arena)
{
    const int64_t row_bytes = map->box[0] * types[map->type].bytes;
    if (map->interleave && map->rank < 3)
        return "an interleaved map needs three dimensions or more";
    if (row_bytes % TENSOR_MAP_GRANULE)
        return arena_printf(arena, "box[0] is %" PRId64 " bytes, which is not a multiple of %d", row_bytes,
                            TENSOR_MAP_GRANULE);
    if (!map->interleave && map->swizzle && row_bytes > map->swizzle)
        return arena_printf(arena, "box[0] is %" PRId64 " bytes, which is more than the swizzle's %" PRId64,
                            row_bytes, map->swizzle);
    return NULL;
}

const char *tensor_map_broken_rule(const struct tensor_map *map, struct arena *arena)
{
    static const char *(*const rules[])(const struct tensor_map *, struct arena *) = {
        broken_range, broken_choice, broken_alignment, broken_layout};
    const char *broken = NULL;
    for (size_t i = 0; i < COUNT_OF(rules) && !broken; i++)
        broken = rules[i](map, arena);
    return broken;
}
