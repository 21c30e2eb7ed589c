/* An argument that is a tensor map. */
#include "space/yaml/read.h"

static const char *const map_keys[] = {
    "of",      "dims",         "box",        "strides",         "offset",        "type",
    "swizzle", "l2_promotion", "interleave", "element_strides", "out_of_bounds", "by",
    NULL};

static bool read_number(struct spec *spec, const struct node *node, const char *key,
                        struct tensor_map_spec *map, const struct expr **number, struct error *err)
{
    if (!read_expr(spec, node, key, REACH_VARIANT, number, err))
        return false;
    if (*number)
        uses_add(&map->uses, (*number)->uses);
    return true;
}

/* `*count` is how many it must have, or zero to find that out. */
static bool read_sizes(struct spec *spec, const struct node *node, const char *key,
                       struct tensor_map_spec *map, const struct expr **sizes, uint32_t *count,
                       struct error *err)
{
    const struct node *list = node_find(node, key);
    size_t given = 0;
    const struct expr **items = list ? parse_node_items(spec, list, key, REACH_VARIANT, &given, err) : NULL;
    if (!items)
        return !list;
    if (!map->rank && (given < 1 || given > TENSOR_MAP_RANK_LIMIT))
        return node_fail(list, err, "`dims` takes one to %d sizes", TENSOR_MAP_RANK_LIMIT);
    if (map->rank && given != *count)
        return node_fail(list, err, "`%s` has %zu number%s, and needs %u: one for each of the `dims`%s", key,
                         given, plural(given), *count, *count < map->rank ? " but the first" : "");
    *count = (uint32_t)given;
    for (size_t i = 0; i < given; i++) {
        sizes[i] = items[i];
        uses_add(&map->uses, items[i]->uses);
    }
    return true;
}

static bool read_buffer_of(struct spec *spec, const struct node *node, struct tensor_map_spec *map,
                           struct error *err)
{
    const char *name = "";
    map->buffer = read_text(node, "of", &name, err) ? find_buffer(spec, name, node->place, err) : -1;
    if (map->buffer < 0)
        return false;
    const struct buffer_spec *buffer = &spec->buffers[map->buffer];
    return !(buffer->is_symbol || buffer->planes || buffer->pointers) ||
           node_fail(node, err,
                     "a tensor map needs a plain buffer: %s is a symbol, or has planes or pointers", name);
}

static bool read_map_type(struct spec *spec, const struct node *node, struct tensor_map_spec *map,
                          struct error *err)
{
    const struct node *given = node_find(node, "type");
    const struct buffer_spec *buffer = &spec->buffers[map->buffer];
    map->type = buffer->type;
    if (given && given->kind == NODE_TEXT &&
        tensor_map_type_parse(given->text, &(uint32_t){0}, &(struct error){0}))
        map->type = expr_constant(&spec->arena, value_word(given->text), given->place);
    else if (!read_type(spec, node, REACH_VARIANT, &map->type, err))
        return false;
    if (!map->type)
        return node_fail(node, err, "this tensor map needs a `type`, as %s has none", buffer->name);
    uses_add(&map->uses, map->type->uses);
    return true;
}

bool read_tensor_map(struct spec *spec, const struct node *argument_node, struct argument_spec *argument,
                     struct error *err)
{
    static const char what[] = "a tensor map";
    const struct node *node = node_find(argument_node, "tensor_map");
    struct tensor_map_spec *map = arena_new(&spec->arena, 1, sizeof *map);
    argument->kind = ARGUMENT_TENSOR_MAP;
    argument->map = map;
    return node_check_keys(argument_node, (const char *const[]){"name", "tensor_map", NULL}, what, err) &&
           node_check_keys(node, map_keys, what, err) && require_keys(node, what, "of", NULL, err) &&
           require_keys(node, what, "dims", "box", err) && read_buffer_of(spec, node, map, err) &&
           read_map_type(spec, node, map, err) &&
           read_sizes(spec, node, "dims", map, map->dims, &map->rank, err) &&
           read_sizes(spec, node, "box", map, map->box, &(uint32_t){map->rank}, err) &&
           read_sizes(spec, node, "strides", map, map->strides, &(uint32_t){map->rank - 1}, err) &&
           read_sizes(spec, node, "element_strides", map, map->element_strides, &(uint32_t){map->rank},
                      err) &&
           read_number(spec, node, "offset", map, &map->offset, err) &&
           read_number(spec, node, "swizzle", map, &map->swizzle, err) &&
           read_number(spec, node, "interleave", map, &map->interleave, err) &&
           read_number(spec, node, "l2_promotion", map, &map->l2_promotion, err) &&
           read_choice(node_find(node, "out_of_bounds"), "out_of_bounds",
                       (const char *const[]){"zero", "nan", NULL}, &map->fills_nan, err) &&
           read_choice(node_find(node, "by"), "by", (const char *const[]){"value", "pointer", NULL},
                       &map->is_in_memory, err);
}
