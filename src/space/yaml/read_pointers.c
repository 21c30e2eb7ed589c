/* References to buffers that are declared elsewhere: by name, as pointer arguments, and in tables. */
#include "space/yaml/read.h"

static const char *const pointer_keys[] = {"name", "into", "offset", NULL};

int32_t find_buffer(const struct spec *spec, const char *name, const char *place, struct error *err)
{
    struct spelling spelling = {.typed = name};
    for (size_t i = 0; i < spec->buffer_count; i++) {
        if (text_equal(spec->buffers[i].name, name))
            return (int32_t)i;
        spelling_offer(&spelling, spec->buffers[i].name);
    }
    error_write(err, ERROR_INPUT, "%s: no buffer %s", place, name);
    spelling_suggest(&spelling, err);
    return -1;
}

bool read_pointer(struct spec *spec, const struct node *node, enum reach reach,
                  struct argument_spec *argument, struct error *err)
{
    const char *name = node->text;
    argument->kind = ARGUMENT_POINTER;
    argument->offset = expr_constant(&spec->arena, value_integer(0), node->place);
    if (node->kind != NODE_TEXT &&
        (!node_check_keys(node, pointer_keys, "a pointer", err) ||
         !require_keys(node, "a pointer", "into", NULL, err) || !read_text(node, "into", &name, err) ||
         !read_expr(spec, node, "offset", reach, &argument->offset, err)))
        return false;
    argument->buffer = find_buffer(spec, name, node->place, err);
    if (argument->buffer < 0)
        return false;
    return !spec->buffers[argument->buffer].is_symbol ||
           node_fail(node, err, "nothing can point into the symbol %s", name);
}

/* An entry is a pointer, or a plain number such as 0 for null. */
static bool read_word(struct spec *spec, const struct node *node, struct argument_spec *word,
                      struct error *err)
{
    if (node->kind == NODE_TEXT && !text_is_name(node->text)) {
        word->kind = ARGUMENT_VALUE;
        word->type = expr_constant(&spec->arena, value_word("int64"), node->place);
        word->values = parse_node_items(spec, node, "word", REACH_PROBLEM, &word->value_count, err);
        return word->values && (word->value_count == 1 || node_fail(node, err, "one value is needed here"));
    }
    if (!read_pointer(spec, node, REACH_PROBLEM, word, err))
        return false;
    const struct buffer_spec *target = &spec->buffers[word->buffer];
    if (target->align)
        return node_fail(node, err, "a table cannot point into %s, which `align` moves between launches",
                         target->name);
    return target->role != ROLE_SCRATCH ||
           node_fail(node, err,
                     "a table cannot point into a scratch buffer, whose address differs between variants");
}

/* A table is laid out as a struct of 64-bit words. */
static bool read_table(struct spec *spec, struct buffer_spec *buffer, struct error *err)
{
    size_t count = 0;
    const struct node *items = node_items(buffer->pointers, &count);
    if (!count || count > PLANE_LIMIT)
        return node_fail(buffer->pointers, err, "a table takes from 1 to the limit of %d pointers",
                         PLANE_LIMIT);
    const struct argument_spec blank = {.name = buffer->name, .place = buffer->place, .buffer = -1};
    struct argument_spec *table = arena_copy(&spec->arena, &blank, sizeof blank);
    table->kind = ARGUMENT_STRUCT;
    table->fields = arena_new(&spec->arena, count, sizeof *table->fields);
    table->field_count = count;
    buffer->content = table;
    for (size_t i = 0; i < count; i++) {
        table->fields[i] = blank;
        if (!read_word(spec, &items[i], &table->fields[i], err))
            return false;
    }
    return true;
}

bool read_pointer_tables(struct spec *spec, const struct node *root, struct error *err)
{
    (void)root;
    for (size_t i = 0; i < spec->buffer_count; i++)
        if (spec->buffers[i].pointers && !read_table(spec, &spec->buffers[i], err))
            return false;
    return true;
}
