/* Reads a T1 file's JSON values, and builds a space file's nodes. */
#include "space/t1/t1.h"

#include <stdlib.h>
#include <strings.h>

const char *t1_text(struct spec *spec, const json_t *object, const char *key)
{
    const json_t *json = key ? json_object_get(object, key) : object;
    if (!json || json_is_null(json))
        return NULL;
    char *dump = json_is_string(json) ? NULL : json_dumps(json, JSON_ENCODE_ANY);
    const char *text = arena_text(&spec->arena, dump ? dump : json_string_value(json));
    free(dump);
    return text;
}

bool t1_is(const json_t *object, const char *key, const char *word)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text && !strcasecmp(text, word);
}

struct node t1_node(enum node_kind kind, const char *place)
{
    return (struct node){.kind = kind, .text = "", .place = place};
}

void t1_add(struct spec *spec, struct node *to, const char *key, struct node item)
{
    size_t count = to->count;
    if (key)
        *ARENA_PUSH(&spec->arena, to->keys, count) = (struct node){.text = key, .place = item.place};
    *ARENA_PUSH(&spec->arena, to->items, to->count) = item;
}

void t1_add_text(struct spec *spec, struct node *to, const char *key, const char *text)
{
    if (text)
        t1_add(spec, to, key, (struct node){.text = text, .place = to->place});
}
