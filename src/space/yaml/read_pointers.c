/* Pointers into buffers that are declared elsewhere, as arguments and in tables. */
#include "space/yaml/read.h"

static const char *const pointer_keys[] = {"name", "into", "offset", NULL};

bool read_pointer(struct spec *spec, const struct node *node, enum reach reach,
                  struct argument_spec *argument, struct error *err)
{
    const char *name = node->text;
    argument->offset = expr_constant(&spec->arena, value_integer(0), node->place);
    if (node->kind != NODE_TEXT &&
        (!node_check_keys(node, pointer_keys, "a pointer", err) ||
         !require_keys(node, "a pointer", "into", NULL, err) || !read_text(node, "into", &name, err) ||
         !read_expr(spec, node, "offset", reach, &argument->offset, err)))
        return false;
    if ((argument->buffer = find_buffer(spec, name, node->place, err)) < 0)
        return false;
    return !spec->buffers[argument->buffer].is_symbol ||
           node_fail(node, err, "nothing can point into the symbol %s", name);
}

/* A number stands for itself, as 0 does for a null pointer. */
static bool read_word(struct spec *spec, const struct node *node, struct argument_spec *word,
                      struct error *err)
{
    if (node->kind == NODE_TEXT && !text_is_name(node->text)) {
        word->type = expr_constant(&spec->arena, value_word("int64"), node->place);
        word->values = parse_node_items(spec, node, "word", REACH_PROBLEM, &word->value_count, err);
        return word->values && (word->value_count == 1 || node_fail(node, err, "one value is needed here"));
    }
    return read_pointer(spec, node, REACH_PROBLEM, word, err) &&
           (spec->buffers[word->buffer].role != ROLE_SCRATCH ||
            node_fail(node, err, "a table cannot point into scratch, which moves between variants"));
}

bool read_pointer_tables(struct spec *spec, const struct node *root, struct error *err)
{
    (void)root;
    for (struct buffer_spec *buffer = spec->buffers; buffer < spec->buffers + spec->buffer_count; buffer++) {
        size_t count = 0;
        const struct node *items = node_items(buffer->pointers, &count);
        if (!buffer->pointers)
            continue;
        if (!count || count > PLANE_LIMIT)
            return node_fail(buffer->pointers, err, "a table takes from 1 to the limit of %d pointers",
                             PLANE_LIMIT);
        struct argument_spec *table = arena_new(&spec->arena, 1 + count, sizeof *table);
        for (size_t i = 0; i <= count; i++) {
            table[i] = (struct argument_spec){.name = buffer->name, .place = buffer->place, .buffer = -1};
            if (i && !read_word(spec, &items[i - 1], &table[i], err))
                return false;
        }
        table->fields = table + 1;
        table->field_count = count;
        buffer->content = table;
    }
    return true;
}
