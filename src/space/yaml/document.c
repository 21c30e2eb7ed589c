#include "space/yaml/document.h"

#include "base/key.h"

#include <yaml.h>

enum { EXPANDED_TEXT_LIMIT = 4 << 20 };

/* The size of a node with its aliases expanded, which a small file can make enormous. */
struct weight {
    size_t nodes, bytes, depth;
};

struct anchor {
    const char *name;
    struct node node;
    struct weight weight;
};

struct reader {
    yaml_parser_t parser;
    yaml_event_t event;
    struct arena *arena;
    const char *name, *text;
    struct weight total; /* its depth is the deepest reached in the node being read */
    struct anchor *anchors;
    size_t anchor_count;
    struct error *err;
};

static const char *line_start(const char *text, size_t line)
{
    for (; line && strchr(text, '\n'); line--)
        text = strchr(text, '\n') + 1;
    return text;
}

static yaml_mark_t mark_at(const char *text, size_t offset)
{
    yaml_mark_t mark = {0};
    for (size_t i = 0; i < offset && text[i]; i++) {
        mark.line += text[i] == '\n';
        mark.column = text[i] == '\n' ? 0 : mark.column + 1;
    }
    return mark;
}

static const char *place_of(struct reader *reader, yaml_mark_t mark)
{
    return arena_printf(reader->arena, "%s:%zu:%zu", reader->name, mark.line + 1, mark.column + 1);
}

/* libyaml names a fault only in words. */
static const char *syntax_hint(const yaml_parser_t *parser)
{
    static const struct {
        const char *sign, *hint;
    } hints[] = {
        {"quoted scalar",
         "a quote is not closed; or a backslash stands between double quotes, and needs single ones"},
        {"flow",
         "close each { and [; and inside them, put an expression in quotes if it has brackets or a colon"},
        {"mapping values are not allowed",
         "put a value in quotes if it holds a colon; or line this key up with the others"},
        {"simple key", "a key needs a colon and a space after it"},
        {"block",
         "line this up with its neighbours; or put the whole expression in quotes, if it starts with [ or '"},
        {"alias", "put an expression in quotes if it starts with *"},
        {"tag", "expressions are Python's: write `not` for !"},
    };
    for (size_t i = 0; i < COUNT_OF(hints); i++)
        if ((parser->context && strstr(parser->context, hints[i].sign)) ||
            (parser->problem && strstr(parser->problem, hints[i].sign)))
            return hints[i].hint;
    return "";
}

static bool explain_syntax(struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    bool encoding = parser->error == YAML_READER_ERROR;
    yaml_mark_t mark = encoding ? mark_at(reader->text, parser->problem_offset) : parser->problem_mark;
    const char *line = line_start(reader->text, mark.line), *place = place_of(reader, mark);
    if (memchr(line, '\t', strspn(line, " \t")) && mark.column <= strspn(line, " \t")) {
        error_write(reader->err, ERROR_INPUT, "%s: this line is indented with a tab", place);
        return error_hint(reader->err, "YAML allows only spaces there: replace the tab with spaces");
    }
    if (parser->context)
        error_write(reader->err, ERROR_INPUT, "%s: %s %s that starts on line %zu", place, parser->problem,
                    parser->context, parser->context_mark.line + 1);
    else
        error_write(reader->err, ERROR_INPUT, "%s: %s", place,
                    parser->problem ? parser->problem : "bad YAML");
    return error_hint(reader->err, "%s", encoding ? "save the file as UTF-8 text" : syntax_hint(parser));
}

static bool advance(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) || explain_syntax(reader);
}

static bool weigh(struct reader *reader, const struct node *node, struct weight weight, size_t depth)
{
    reader->total.nodes += weight.nodes;
    reader->total.bytes += weight.bytes;
    reader->total.depth = MAX(reader->total.depth, depth + weight.depth);
    if (depth + weight.depth > DOCUMENT_DEPTH_LIMIT)
        return node_fail(node, reader->err, "nested deeper than the limit of %d", DOCUMENT_DEPTH_LIMIT);
    if (reader->total.nodes > DOCUMENT_NODE_LIMIT || reader->total.bytes > EXPANDED_TEXT_LIMIT)
        return node_fail(node, reader->err,
                         "with its aliases expanded, the file exceeds the limit of %d values or %s",
                         DOCUMENT_NODE_LIMIT, format_bytes(EXPANDED_TEXT_LIMIT).text);
    return true;
}

static bool read_alias(struct reader *reader, struct node *node, size_t depth)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    for (size_t i = reader->anchor_count; i-- > 0;) {
        if (text_equal(reader->anchors[i].name, name)) {
            bool ok = weigh(reader, node, reader->anchors[i].weight, depth);
            *node = reader->anchors[i].node;
            return ok;
        }
    }
    return node_fail(node, reader->err, "the alias *%s has no finished anchor before it", name);
}

static bool has_open_bracket(const char *text)
{
    int open = 0;
    for (; *text; text++)
        open += (*text == '(') - (*text == ')');
    return open > 0;
}

static bool split_at_comma(const struct node *piece, struct error *err)
{
    error_write(err, ERROR_INPUT, "%s: YAML split this expression at its comma, after `%.200s`", piece->place,
                piece->text);
    return error_hint(
        err, "inside { } or [ ], put an expression that has a comma in quotes, as in \"cdiv(n, 256)\"");
}

static bool is_empty(const struct node *node)
{
    return node->kind == NODE_TEXT && !node->quoted && !node->text[0];
}

static bool add_entry(struct reader *reader, struct node *map, struct map *seen, struct node key,
                      struct node value)
{
    size_t earlier = 0;
    if (key.kind != NODE_TEXT)
        return node_fail(&key, reader->err, "a key must be a plain name");
    if (map_find(seen, key_of_text(key.text), &earlier)) {
        error_write(reader->err, ERROR_INPUT, "%s: duplicate key %s, first given at %s", key.place, key.text,
                    map->keys[earlier].place);
        return error_hint(reader->err, "remove one of the two, or merge them");
    }
    size_t count = map->count;
    map_put(seen, key_of_text(key.text), count);
    *ARENA_PUSH(reader->arena, map->keys, count) = key;
    *ARENA_PUSH(reader->arena, map->items, map->count) = value;
    return true;
}

static bool read_node(struct reader *reader, struct node *node, size_t depth);

/* `<<: *defaults` supplies the keys that the map does not give itself. */
static bool merge(struct reader *reader, struct node *map, struct map *seen, const struct node *merged)
{
    size_t count = 0;
    const struct node *sources = node_items(merged, &count);
    for (size_t i = 0; i < count; i++) {
        if (!node_require(&sources[i], NODE_MAP, "what << merges", reader->err))
            return false;
        for (size_t k = 0; k < sources[i].count; k++)
            if (!map_find(seen, key_of_text(sources[i].keys[k].text), NULL))
                add_entry(reader, map, seen, sources[i].keys[k], sources[i].items[k]);
    }
    return true;
}

static bool read_entries(struct reader *reader, struct node *map, struct map *seen, size_t depth)
{
    bool flow = reader->event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    struct node merged = {.kind = NODE_LIST};
    while (advance(reader)) {
        struct node key, value;
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            return merge(reader, map, seen, &merged);
        if (!read_node(reader, &key, depth))
            return false;
        size_t key_end = reader->event.end_mark.index;
        if (!advance(reader) || !read_node(reader, &value, depth))
            return false;
        bool no_colon =
            is_empty(&value) && !strchr(key.text, ':') && reader->event.start_mark.index <= key_end;
        if (flow && !value.quoted && has_open_bracket(value.text))
            return split_at_comma(&value, reader->err);
        if (flow && no_colon && map->count && map->items[map->count - 1].kind == NODE_TEXT)
            return split_at_comma(&map->items[map->count - 1], reader->err);
        if (text_equal(key.text, "<<"))
            merged = value;
        else if (!add_entry(reader, map, seen, key, value))
            return false;
    }
    return false;
}

static bool read_list(struct reader *reader, struct node *list, size_t depth)
{
    bool flow = reader->event.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
    while (advance(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        struct node *item = ARENA_PUSH(reader->arena, list->items, list->count);
        if (!read_node(reader, item, depth))
            return false;
        if (flow && !item->quoted && has_open_bracket(item->text))
            return split_at_comma(item, reader->err);
    }
    return false;
}

static bool read_content(struct reader *reader, struct node *node, size_t depth)
{
    const yaml_event_t *event = &reader->event;
    if (event->type == YAML_SCALAR_EVENT) {
        node->text = arena_copy(reader->arena, event->data.scalar.value, event->data.scalar.length);
        node->quoted = event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
        if (strlen(node->text) != event->data.scalar.length)
            return node_fail(node, reader->err, "this text holds a zero byte");
        return weigh(reader, node, (struct weight){.bytes = event->data.scalar.length}, depth);
    }
    node->kind = event->type == YAML_MAPPING_START_EVENT ? NODE_MAP : NODE_LIST;
    struct map seen = {0};
    bool ok = node->kind == NODE_MAP ? read_entries(reader, node, &seen, depth + 1)
                                     : read_list(reader, node, depth + 1);
    map_free(&seen);
    return ok;
}

static bool read_node(struct reader *reader, struct node *node, size_t depth)
{
    const yaml_event_t *event = &reader->event;
    *node = (struct node){.text = "", .place = place_of(reader, event->start_mark)};
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, node, depth);
    /* Every kind of event that starts a node has its anchor and tag in the same place. */
    const char *tag = (const char *)event->data.scalar.tag, *label = (const char *)event->data.scalar.anchor;
    if (tag && !text_starts(tag, "tag:yaml.org")) {
        error_write(reader->err, ERROR_INPUT, "%s: YAML reads a leading ! as a tag", node->place);
        return error_hint(reader->err, "expressions are Python's: write `not` for !");
    }
    label = label ? arena_text(reader->arena, label) : NULL;
    struct weight before = reader->total;
    reader->total.depth = 0;
    if (!weigh(reader, node, (struct weight){.nodes = 1}, depth) || !read_content(reader, node, depth))
        return false;
    struct weight weight = {reader->total.nodes - before.nodes, reader->total.bytes - before.bytes,
                            reader->total.depth - depth};
    reader->total.depth = MAX(reader->total.depth, before.depth);
    if (label && reader->anchor_count == DOCUMENT_ANCHOR_LIMIT)
        return node_fail(node, reader->err, "more anchors than the limit of %d", DOCUMENT_ANCHOR_LIMIT);
    if (label)
        *ARENA_PUSH(reader->arena, reader->anchors, reader->anchor_count) =
            (struct anchor){label, *node, weight};
    return true;
}

static bool advance_twice(struct reader *reader)
{
    bool once = advance(reader);
    return once && advance(reader);
}

static bool read_stream(struct reader *reader, struct node *root)
{
    if (!advance_twice(reader))
        return false;
    if (reader->event.type != YAML_DOCUMENT_START_EVENT)
        return error_set(reader->err, ERROR_INPUT, "%s:1:1: the file is empty", reader->name);
    if (!advance(reader) || !read_node(reader, root, 0) || !advance_twice(reader))
        return false;
    while (reader->event.type == YAML_DOCUMENT_START_EVENT) {
        struct node extra;
        if (!advance(reader) || !read_node(reader, &extra, 0) || !advance_twice(reader))
            return false;
        if (!is_empty(&extra))
            return node_fail(&extra, reader->err, "a second document starts here; a file holds one space");
    }
    return true;
}

const struct node *document_read(struct arena *arena, const char *name, const char *text, size_t size,
                                 struct error *err)
{
    if (size > DOCUMENT_SIZE_LIMIT) {
        error_write(err, ERROR_INPUT, "%s is larger than the limit of %s", name,
                    format_bytes(DOCUMENT_SIZE_LIMIT).text);
        return NULL;
    }
    struct reader reader = {.arena = arena, .name = name, .text = text, .err = err};
    struct node *root = arena_new(arena, 1, sizeof *root);
    yaml_parser_initialize(&reader.parser);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, size);
    bool ok = read_stream(&reader, root);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return ok ? root : NULL;
}

const struct node *node_find(const struct node *map, const char *key)
{
    for (size_t i = 0; map && map->kind == NODE_MAP && i < map->count; i++)
        if (text_equal(map->keys[i].text, key))
            return is_empty(&map->items[i]) ? NULL : &map->items[i];
    return NULL;
}

const struct node *node_items(const struct node *node, size_t *count)
{
    if (node && node->kind == NODE_LIST) {
        *count = node->count;
        return node->items;
    }
    *count = node ? 1 : 0;
    return node;
}

bool node_require(const struct node *node, enum node_kind kind, const char *what, struct error *err)
{
    static const char *const kinds[] = {"a single value", "a list", "a map of `key: value`"};
    if (node->kind == kind)
        return true;
    error_write(err, ERROR_INPUT, "%s: %s must be %s, and this is %s", node->place, what, kinds[kind],
                kinds[node->kind]);
    return strchr(node->text, ':') ? error_hint(err, "YAML needs a space after a colon") : false;
}

bool node_check_keys(const struct node *map, const char *const *known, const char *what, struct error *err)
{
    if (!node_require(map, NODE_MAP, what, err))
        return false;
    for (size_t i = 0; i < map->count; i++) {
        struct spelling spelling = {.typed = map->keys[i].text};
        struct buf choices = {0};
        bool found = false;
        for (const char *const *key = known; *key; key++)
            found |= text_equal(*key, spelling.typed);
        if (found)
            continue;
        for (const char *const *key = known; *key; key++) {
            spelling_offer(&spelling, *key);
            buf_printf(&choices, "%s%s", key == known ? "" : ", ", *key);
        }
        error_write(err, ERROR_INPUT, "%s: unknown key %.200s in %s", map->keys[i].place, spelling.typed,
                    what);
        error_write_hint(err,
                         strchr(spelling.typed, ':')
                             ? "YAML needs a space after a colon. The keys here are %s"
                             : "the keys here are %s",
                         buf_text(&choices));
        buf_free(&choices);
        return spelling_suggest(&spelling, err);
    }
    return true;
}
