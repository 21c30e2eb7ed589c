/* An argument that is a texture or a surface object. */
#include "space/yaml/read.h"

#include <string.h>

static const char *const texture_keys[] = {"of",      "size",        "pitch", "layered", "filter",
                                           "address", "coordinates", "read",  NULL};
static const char *const surface_keys[] = {"of", "size", "layered", NULL};

static bool read_addressing(const struct node *node, struct texture *texture, struct error *err)
{
    const char *choices[ADDRESSING_COUNT + 1] = {0};
    size_t count = 0;
    const struct node *items = node_items(node, &count);
    if (count > 3)
        return node_fail(node, err, "address takes one mode, or one for each dimension");
    for (enum addressing mode = 0; mode < ADDRESSING_COUNT; mode++)
        choices[mode] = addressing_name(mode);
    for (size_t axis = 0; axis < 3; axis++) {
        texture->addressing[axis] = ADDRESS_CLAMP;
        if (count &&
            !read_choice(&items[MIN(axis, count - 1)], "address", choices, &texture->addressing[axis], err))
            return false;
    }
    return true;
}

static bool read_flag(const struct node *map, const char *key, const char *off, const char *on,
                      uint32_t *flag, struct error *err)
{
    return read_choice(node_find(map, key), key, (const char *const[]){off, on, NULL}, flag, err);
}

static bool read_size(struct spec *spec, const struct node *map, struct texture_spec *texture,
                      struct error *err)
{
    const struct node *node = node_find(map, "size");
    size_t count = 0;
    const struct expr **sizes =
        node ? parse_node_items(spec, node, "size", REACH_PROBLEM, &count, err) : NULL;
    if (node && !sizes)
        return false;
    if (node ? count < 1 || count > 3 : texture->fixed.is_surface)
        return node_fail(map, err, "%s needs a `size` of one to three numbers", texture->name);
    if ((texture->pitch && count != 2) || (texture->fixed.is_layered && (count < 2 || texture->pitch)))
        return node_fail(
            map, err, "`pitch` needs a size of two numbers, and `layered` one of two or three with no pitch");
    for (size_t i = 0; i < count; i++) /* the layers are always the third dimension */
        texture->size[texture->fixed.is_layered && i == count - 1 ? 2 : i] = sizes[i];
    return true;
}

static bool read_buffer_of(struct spec *spec, const struct node *map, struct texture *texture,
                           struct error *err)
{
    const char *name = "";
    int32_t index = read_text(map, "of", &name, err) ? find_buffer(spec, name, map->place, err) : -1;
    if (index < 0)
        return false;
    const struct buffer_spec *buffer = &spec->buffers[index];
    texture->buffer = (uint32_t)index;
    return !(buffer->is_symbol || buffer->planes || buffer->align || buffer->element || buffer->pointers ||
             buffer->role == ROLE_SCRATCH) ||
           node_fail(map, err,
                     "a texture or a surface needs a plain buffer: %s is scratch, or has planes, align, "
                     "element or pointers",
                     name);
}

bool read_texture(struct spec *spec, const struct node *node, struct argument_spec *argument,
                  struct error *err)
{
    const char *kind = node_find(node, "surface") ? "surface" : "texture";
    const struct node *map = node_find(node, kind);
    if (spec->texture_count == ARGUMENT_LIMIT)
        return node_fail(node, err, "more textures and surfaces than the limit of %d", ARGUMENT_LIMIT);
    argument->kind = ARGUMENT_TEXTURE;
    argument->texture = (uint32_t)spec->texture_count;
    struct texture_spec *texture = ARENA_PUSH(&spec->arena, spec->textures, spec->texture_count);
    struct texture *fixed = &texture->fixed;
    *texture =
        (struct texture_spec){argument->name, node->place, .fixed.is_surface = text_equal(kind, "surface")};
    const char *what = arena_printf(&spec->arena, "a %s", kind);
    return node_check_keys(node, (const char *const[]){"name", kind, NULL}, what, err) &&
           node_check_keys(map, fixed->is_surface ? surface_keys : texture_keys, what, err) &&
           require_keys(map, what, "of", NULL, err) && read_buffer_of(spec, map, fixed, err) &&
           read_flag(map, "layered", "false", "true", &fixed->is_layered, err) &&
           read_flag(map, "filter", "point", "linear", &fixed->interpolates, err) &&
           read_flag(map, "coordinates", "plain", "normalized", &fixed->has_unit_coordinates, err) &&
           read_flag(map, "read", "plain", "normalized", &fixed->reads_fractions, err) &&
           read_addressing(node_find(map, "address"), fixed, err) &&
           read_expr(spec, map, "pitch", REACH_PROBLEM, &texture->pitch, err) &&
           read_size(spec, map, texture, err);
}
