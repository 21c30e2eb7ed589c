/* The `arguments` and `symbols` of a space file. */
#include "space/yaml/read.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char *const argument_keys[] = {
    "name",    "type",   "value",    "count",   "planes",     "role", "fill", "min",
    "max",     "file",   "same_as",  "fields",  "expect",     "rtol", "atol", "max_mismatches",
    "into",    "offset", "pointers", "element", "align",      "mean", "std",  "ulps",
    "compare", "memory", "texture",  "surface", "tensor_map", NULL};
static const char *const value_keys[] = {"name", "type", "value", NULL};
static const char *const struct_keys[] = {"name", "type", "fields", NULL};

static struct buffer_spec *new_buffer(struct spec *spec, const struct node *node, const char *name,
                                      struct error *err)
{
    if (spec->buffer_count == ARGUMENT_LIMIT) {
        (void)node_fail(node, err, "more buffers than the limit of %d", ARGUMENT_LIMIT);
        return NULL;
    }
    spec->buffers[spec->buffer_count] = (struct buffer_spec){.name = name, .place = node->place};
    return &spec->buffers[spec->buffer_count++];
}

static bool is_always_uint64(const struct expr *type)
{
    struct type parsed;
    struct error ignored;
    if (!type || type->operation != OP_CONSTANT || type->constant.kind != VALUE_WORD)
        return false;
    return type_parse(type->constant.word, &parsed, &ignored) && parsed.scalar == SCALAR_UINT64 &&
           parsed.lanes == 1;
}

/* Expressions stop at 2^63, and seeds and masks go beyond. Such a literal becomes the int64 with its bits. */
static bool read_huge_literal(struct spec *spec, const struct node *value, struct argument_spec *argument)
{
    char *end = NULL;
    errno = 0;
    uint64_t bits = strtoull(value->text, &end, 0);
    bool is_literal = !errno && !*end && value->text[0] != '-';
    if (!is_literal || bits <= INT64_MAX || !is_always_uint64(argument->type))
        return false;
    const struct expr *same_bits = expr_constant(&spec->arena, value_integer((int64_t)bits), value->place);
    argument->type = expr_constant(&spec->arena, value_word("int64"), value->place);
    argument->values = expr_items(&spec->arena, same_bits, &argument->value_count);
    return true;
}

static bool read_values(struct spec *spec, const struct node *node, enum reach reach,
                        struct argument_spec *argument, struct error *err)
{
    const struct node *value = node_find(node, "value");
    argument->kind = ARGUMENT_VALUE;
    if (!node_check_keys(node, value_keys, "an argument with a value", err) ||
        !require_keys(node, argument->name, "type", NULL, err) ||
        !read_type(spec, node, reach, &argument->type, err))
        return false;
    argument->is_live = is_live(spec, value);
    const struct node zero = {.text = "0", .place = value->place};
    if (argument->is_live)
        value = &zero;
    if (!read_huge_literal(spec, value, argument))
        argument->values = parse_node_items(spec, value, "value", reach, &argument->value_count, err);
    return argument->values && (argument->value_count || node_fail(value, err, "this gives no values"));
}

static bool check_unique(const struct argument_spec *earlier, size_t count, struct error *err)
{
    const struct argument_spec *last = &earlier[count];
    for (size_t i = 0; i < count; i++)
        if (text_equal(earlier[i].name, last->name))
            return error_set(err, ERROR_INPUT, "%s: the name %s is already used at %s", last->place,
                             last->name, earlier[i].place);
    return true;
}

static bool read_member(struct spec *spec, const struct node *node, enum reach reach, const char *owner,
                        struct argument_spec *argument, struct error *err);

static bool read_members(struct spec *spec, const struct node *list, enum reach reach, const char *owner,
                         struct argument_spec **members, size_t *count, struct error *err)
{
    const struct node *items = node_items(list, count);
    if (*count > ARGUMENT_LIMIT)
        return node_fail(list, err, "more arguments or fields than the limit of %d", ARGUMENT_LIMIT);
    *members = arena_new(&spec->arena, *count, sizeof **members);
    /* Tensor maps are read last, as a kernel may take one before its buffer. */
    for (int of_maps = 0; of_maps <= 1; of_maps++)
        for (size_t i = 0; i < *count; i++)
            if ((node_find(&items[i], "tensor_map") != NULL) == of_maps &&
                !read_member(spec, &items[i], reach, owner, &(*members)[i], err))
                return false;
    for (size_t i = 0; i < *count; i++)
        if (!check_unique(*members, i, err))
            return false;
    return true;
}

static bool read_by_value(struct spec *spec, const struct node *node, enum reach reach,
                          struct argument_spec *argument, struct error *err)
{
    const struct node *fields = node_find(node, "fields");
    if (!fields)
        return read_values(spec, node, reach, argument, err);
    argument->kind = ARGUMENT_STRUCT;
    return node_check_keys(node, struct_keys, "a struct", err) &&
           read_members(spec, fields, reach, argument->name, &argument->fields, &argument->field_count,
                        err) &&
           (argument->field_count || node_fail(fields, err, "a struct needs at least one field"));
}

static bool is_by_value(const struct node *node)
{
    return node_find(node, "value") || node_find(node, "fields");
}

static bool read_member(struct spec *spec, const struct node *node, enum reach reach, const char *owner,
                        struct argument_spec *argument, struct error *err)
{
    *argument = (struct argument_spec){.place = node->place, .buffer = -1};
    if (!node_check_keys(node, argument_keys, "an argument", err) ||
        !require_keys(node, "an argument", "name", NULL, err) ||
        !read_name(node, "name", &argument->name, err))
        return false;
    if (owner)
        argument->name = arena_printf(&spec->arena, "%s.%s", owner, argument->name);
    if (is_by_value(node))
        return read_by_value(spec, node, reach, argument, err);
    if (reach != REACH_VARIANT)
        return node_fail(node, err, "a symbol's field needs `value`: it cannot point to a buffer");
    if (node_find(node, "texture") || node_find(node, "surface"))
        return read_texture(spec, node, argument, err);
    if (node_find(node, "tensor_map"))
        return read_tensor_map(spec, node, argument, err);
    if (node_find(node, "into"))
        return read_pointer(spec, node, reach, argument, err);
    argument->kind = ARGUMENT_BUFFER;
    argument->buffer = (int32_t)spec->buffer_count;
    struct buffer_spec *buffer = new_buffer(spec, node, argument->name, err);
    return buffer && read_buffer(spec, node, buffer, err);
}

bool read_argument(struct spec *spec, const struct node *node, struct argument_spec *argument,
                   struct error *err)
{
    return read_member(spec, node, REACH_VARIANT, NULL, argument, err);
}

static bool read_symbol(struct spec *spec, const struct node *node, struct error *err)
{
    const char *name = "";
    if (!node_check_keys(node, argument_keys, "a symbol", err) ||
        !require_keys(node, "a symbol", "name", NULL, err) || !read_text(node, "name", &name, err))
        return false;
    bool is_template = text_name_length(name) && strchr(name, '<') && name[strlen(name) - 1] == '>';
    for (const char *at = name; *at; at++)
        if (!text_is_name_character(*at) && !strchr(is_template ? ":<>, -" : ":", *at))
            return require_name(node_find(node, "name"), err);
    if (texts_contain(&spec->symbols, name))
        return node_fail(node, err, "the symbol %s is given twice", name);
    if (node_find(node, "planes"))
        return node_fail(node_find(node, "planes"), err, "a symbol cannot have planes");
    if (node_find(node, "align"))
        return node_fail(node_find(node, "align"), err, "a symbol takes no `align`: the compiler places it");
    struct buffer_spec *buffer = new_buffer(spec, node, name, err);
    if (!buffer)
        return false;
    buffer->is_symbol = true;
    texts_add(&spec->symbols, &spec->arena, name);
    if (!is_by_value(node))
        return read_buffer(spec, node, buffer, err);
    struct argument_spec *content = arena_new(&spec->arena, 1, sizeof *content);
    *content = (struct argument_spec){.name = name, .place = node->place, .buffer = -1};
    buffer->content = content;
    return read_by_value(spec, node, REACH_PROBLEM, content, err);
}

/* These are not passed to the kernel, and are there to be pointed into. */
static bool read_unpassed(struct spec *spec, const struct node *list, struct error *err)
{
    struct argument_spec *members = NULL;
    size_t count = 0;
    if (!read_members(spec, list, REACH_VARIANT, NULL, &members, &count, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (members[i].kind != ARGUMENT_BUFFER)
            return error_set(err, ERROR_INPUT, "%s: %s is under `buffers`, and is not a buffer",
                             members[i].place, members[i].name);
    return true;
}

bool read_arguments(struct spec *spec, const struct node *root, struct error *err)
{
    size_t count = 0;
    const struct node *symbols = node_items(node_find(root, "symbols"), &count);
    if (!read_unpassed(spec, node_find(root, "buffers"), err) ||
        !read_members(spec, node_find(root, "arguments"), REACH_VARIANT, NULL, &spec->arguments,
                      &spec->argument_count, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!read_symbol(spec, &symbols[i], err))
            return false;
    return true;
}
