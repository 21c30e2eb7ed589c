/* The keys of one buffer: its shape, its data, and how it is checked. */
#include "space/yaml/read.h"

#include <string.h>

static const char *const table_keys[] = {"name", "pointers", NULL};
static const char *const field_keys[] = {"name", "type", "count", "min", "max", "rtol", "atol", "ulps", NULL};
static const enum role roles[] = {ROLE_IN, ROLE_OUT, ROLE_INOUT, ROLE_SCRATCH};
static const enum matching matchings[] = {MATCH_IN_PLACE, MATCH_UNORDERED, MATCH_SUM};

bool read_type(struct spec *spec, const struct node *map, enum reach reach, const struct expr **type,
               struct error *err)
{
    const struct node *node = node_find(map, "type");
    if (!node)
        return true;
    if (node->kind != NODE_TEXT || texts_contain(&spec->scope.problem, node->text) ||
        texts_contain(&spec->scope.parameters, node->text) || strchr(node->text, '\''))
        return read_expr(spec, map, "type", reach, type, err);
    struct type parsed;
    *type = expr_constant(&spec->arena, value_word(node->text), node->place);
    return type_parse(node->text, &parsed, err) || error_prefix(err, "%s: ", node->place);
}

static bool read_role(const struct node *map, enum role *role, struct error *err)
{
    const char *text = "in";
    if (!read_text(map, "role", &text, err))
        return false;
    struct spelling spelling = {.typed = text};
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        *role = roles[i];
        if (!strcasecmp(text, role_name(*role)))
            return true;
        spelling_offer(&spelling, role_name(*role));
    }
    (void)node_fail(node_find(map, "role"), err, "unknown role %s", text);
    error_write_hint(err, "the roles are in, out, inout and scratch");
    return spelling_suggest(&spelling, err);
}

static bool read_matching(const struct node *map, enum matching *matching, struct error *err)
{
    const char *text = matching_name(MATCH_IN_PLACE);
    if (!read_text(map, "compare", &text, err))
        return false;
    struct spelling spelling = {.typed = text};
    for (size_t i = 0; i < COUNT_OF(matchings); i++) {
        *matching = matchings[i];
        if (!strcasecmp(text, matching_name(*matching)))
            return true;
        spelling_offer(&spelling, matching_name(*matching));
    }
    (void)node_fail(node_find(map, "compare"), err, "unknown comparison %s", text);
    error_write_hint(err, "`compare` is in_place, unordered or sum");
    return spelling_suggest(&spelling, err);
}

/* Refuses keys that the buffer's role or comparison would ignore. `node` is the buffer's, or one of its
 * fields'. */
static bool check_role(const struct node *node, const struct buffer_spec *buffer, struct error *err)
{
    static const char *const data_keys[] = {"fill", "file", "same_as", "min", "max"};
    static const char *const output_keys[] = {"expect", "rtol", "atol", "ulps", "max_mismatches", "compare"};
    bool is_input = buffer->role == ROLE_IN || buffer->role == ROLE_INOUT;
    for (size_t i = 0; !is_input && i < COUNT_OF(data_keys); i++) {
        if (node_find(node, data_keys[i])) {
            (void)node_fail(node_find(node, data_keys[i]), err,
                            "%s has role %s, so it has no starting values and takes no `%s`", buffer->name,
                            role_name(buffer->role), data_keys[i]);
            return error_hint(
                err, "use `role: inout` for an output with starting values, or clear it in a memset step");
        }
    }
    for (size_t i = 0; i < COUNT_OF(output_keys); i++)
        if (node_find(node, output_keys[i]) && buffer->role != ROLE_OUT && buffer->role != ROLE_INOUT)
            return node_fail(node_find(node, output_keys[i]), err, "`%s` is for outputs, and %s has role %s",
                             output_keys[i], buffer->name, role_name(buffer->role));
    if (buffer->matching == MATCH_SUM && (node_find(node, "ulps") || node_find(node, "max_mismatches")))
        return node_fail(node, err,
                         "with `compare: sum`, only rtol and atol say how far the total may differ");
    return true;
}

static bool check_combination(const struct node *node, const struct buffer_spec *buffer, struct error *err)
{
    bool is_drawn = buffer->min || buffer->max || buffer->is_normal;
    if (!!buffer->fill + !!buffer->file + !!buffer->same_as + is_drawn > 1)
        return node_fail(node, err, "%s takes only one of fill, file, same_as, and min with max",
                         buffer->name);
    if ((buffer->mean || buffer->deviation) && !buffer->is_normal)
        return node_fail(node, err, "`mean` and `std` need `fill: normal`");

    if (!buffer->count && !buffer->has_live_count && !buffer->file && !buffer->same_as && !buffer->expect)
        return node_fail(node, err,
                         "%s needs `value` if it is a scalar, or `count` or `file` if it is a buffer",
                         buffer->name);
    return buffer->type || buffer->element || buffer->file || buffer->same_as || buffer->expect ||
           node_fail(node, err, "%s needs `type`", buffer->name);
}

/* The keys that a field shares with a buffer. */
static bool read_numbers(struct spec *spec, const struct node *node, struct buffer_spec *to,
                         struct error *err)
{
    return read_type(spec, node, REACH_PROBLEM, &to->type, err) &&
           read_expr(spec, node, "min", REACH_PROBLEM, &to->min, err) &&
           read_expr(spec, node, "max", REACH_PROBLEM, &to->max, err) &&
           read_expr(spec, node, "rtol", REACH_PROBLEM, &to->rtol, err) &&
           read_expr(spec, node, "atol", REACH_PROBLEM, &to->atol, err) &&
           read_expr(spec, node, "ulps", REACH_PROBLEM, &to->ulps, err);
}

static bool read_field(struct spec *spec, const struct node *node, const struct buffer_spec *buffer,
                       struct buffer_spec *field, struct error *err)
{
    field->place = node->place;
    if (!node_check_keys(node, field_keys, "a field of an element", err) ||
        !require_keys(node, "a field of an element", "name", "type", err) ||
        !read_name(node, "name", &field->name, err) ||
        !read_expr(spec, node, "count", REACH_PROBLEM, &field->count, err) ||
        !read_numbers(spec, node, field, err))
        return false;
    if ((field->min || field->max) && (buffer->fill || buffer->file || buffer->same_as))
        return node_fail(node, err, "%s is not random, so its fields take no min or max", buffer->name);
    for (const struct buffer_spec *earlier = buffer->element; earlier < field; earlier++)
        if (text_equal(earlier->name, field->name))
            return node_fail(node, err, "the name %s is already used at %s", field->name, earlier->place);
    return check_role(node, buffer, err);
}

static bool read_element(struct spec *spec, const struct node *node, struct buffer_spec *buffer,
                         struct error *err)
{
    const struct node *list = node_find(node, "element"), *items = node_items(list, &buffer->field_count);
    if (!list)
        return true;
    if (!buffer->field_count || buffer->field_count > FIELD_LIMIT)
        return node_fail(list, err, "an element has from 1 to the limit of %d fields", FIELD_LIMIT);
    if (buffer->type || buffer->min || buffer->max)
        return node_fail(node, err, "%s has `element`, so give type, min and max to its fields",
                         buffer->name);
    if (buffer->is_normal || (buffer->fill && buffer->fill->uses.index))
        return node_fail(node_find(node, "fill"), err, "the fill of a struct is `random` or one number");
    struct buffer_spec *fields = arena_new(&spec->arena, buffer->field_count, sizeof *fields);
    buffer->element = fields;
    for (size_t i = 0; i < buffer->field_count; i++)
        if (!read_field(spec, &items[i], buffer, &fields[i], err))
            return false;
    return true;
}

static bool read_fill(struct spec *spec, const struct node *node, struct buffer_spec *buffer,
                      struct error *err)
{
    const struct node *fill = node_find(node, "fill");
    buffer->has_live_fill = is_live(spec, fill);
    if (!fill || buffer->has_live_fill || !strcasecmp(fill->text, "random"))
        return true;
    buffer->is_normal = !strcasecmp(fill->text, "normal") && !texts_contain(&spec->scope.problem, fill->text);
    return buffer->is_normal || read_expr(spec, node, "fill", REACH_FILL, &buffer->fill, err);
}

static bool check_placement(const struct node *node, const struct buffer_spec *buffer, struct error *err)
{
    return !(buffer->is_symbol || buffer->planes || buffer->align || buffer->role == ROLE_SCRATCH) ||
           node_fail(
               node, err,
               "%s cannot have an address or be pinned: it is a symbol or scratch, or has planes or align",
               buffer->name);
}

static bool read_memory(const struct node *node, struct buffer_spec *buffer, struct error *err)
{
    uint32_t is_pinned = 0;
    bool ok = read_choice(node_find(node, "memory"), "memory",
                          (const char *const[]){"device", "pinned", NULL}, &is_pinned, err);
    buffer->is_pinned = is_pinned;
    return ok && (!is_pinned || check_placement(node, buffer, err));
}

bool read_addresses(struct spec *spec, const struct node *root, struct error *err)
{
    const struct node *map = node_find(root, "addresses");
    if (map && !node_require(map, NODE_MAP, "addresses", err))
        return false;
    for (size_t i = 0; map && i < map->count; i++) {
        int32_t index = find_buffer(spec, map->keys[i].text, map->keys[i].place, err);
        if (index < 0 || !check_placement(&map->keys[i], &spec->buffers[index], err))
            return false;
        spec->buffers[index].address = parse_node(spec, &map->items[i], "an address", REACH_PROBLEM, err);
        if (!spec->buffers[index].address)
            return false;
    }
    return true;
}

bool read_buffer(struct spec *spec, const struct node *node, struct buffer_spec *buffer, struct error *err)
{
    buffer->pointers = node_find(node, "pointers");
    if (buffer->pointers)
        return node_check_keys(node, table_keys, "a table of pointers", err);
    if (node_find(node, "into") || node_find(node, "offset"))
        return node_fail(node, err, "only an argument or a field can have `into`, and `offset` needs it");
    if (node_find(node, "texture") || node_find(node, "surface"))
        return node_fail(node, err, "only an argument or a field can be a texture or a surface");
    if (!read_role(node, &buffer->role, err))
        return false;
    enum reach size_reach = buffer->role == ROLE_SCRATCH ? REACH_VARIANT : REACH_PROBLEM;
    buffer->has_live_count = is_live(spec, node_find(node, "count"));
    if (buffer->has_live_count && node_find(node, "planes"))
        return node_fail(node, err, "%s has planes, so it needs a count of its own", buffer->name);
    return read_numbers(spec, node, buffer, err) &&
           (buffer->has_live_count || read_expr(spec, node, "count", size_reach, &buffer->count, err)) &&
           read_expr(spec, node, "planes", REACH_PROBLEM, &buffer->planes, err) &&
           read_expr(spec, node, "align", REACH_PROBLEM, &buffer->align, err) &&
           read_fill(spec, node, buffer, err) &&
           read_expr(spec, node, "mean", REACH_PROBLEM, &buffer->mean, err) &&
           read_expr(spec, node, "std", REACH_PROBLEM, &buffer->deviation, err) &&
           read_text(node, "file", &buffer->file, err) && read_text(node, "same_as", &buffer->same_as, err) &&
           read_text(node, "expect", &buffer->expect, err) && read_matching(node, &buffer->matching, err) &&
           read_expr(spec, node, "max_mismatches", REACH_PROBLEM, &buffer->max_mismatches, err) &&
           read_element(spec, node, buffer, err) && check_role(node, buffer, err) &&
           check_combination(node, buffer, err) && read_memory(node, buffer, err);
}
