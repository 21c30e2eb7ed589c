/* Values and lists of texts, to JSON and back. */
#include "core/value.h"

#include <stdlib.h>

json_t *json_text(const char *text)
{
    json_t *json = json_string(text);
    if (json)
        return json;
    struct buf ascii = {0};
    for (const char *at = text; *at; at++)
        buf_add(&ascii, *at & 0x80 ? "?" : at, 1);
    json = json_string(buf_text(&ascii));
    buf_free(&ascii);
    return json;
}

const char *json_format(const json_t *json, struct arena *arena)
{
    char *dump = json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY);
    const char *text = arena_text(arena, dump ? dump : "null");
    free(dump);
    return text;
}

json_t *value_to_json(struct value value)
{
    switch (value.kind) {
    case VALUE_BOOL:
        return json_boolean(value.integer);
    case VALUE_REAL:
        return json_real(value.real);
    case VALUE_WORD:
        return json_text(value.word);
    case VALUE_LIST:
        return json_null();
    default:
        return json_integer(value.integer);
    }
}

struct value value_from_json(struct arena *arena, const json_t *json)
{
    if (json_is_integer(json))
        return value_integer(json_integer_value(json));
    if (json_is_real(json))
        return value_real(json_real_value(json));
    if (json_is_boolean(json))
        return value_bool(json_is_true(json));
    if (json_is_string(json))
        return value_word(arena_text(arena, json_string_value(json)));
    return value_word(json_format(json, arena));
}

json_t *values_to_json(const struct texts *names, const struct value *values)
{
    json_t *object = json_object();
    for (size_t i = 0; i < names->count; i++)
        json_object_set_new(object, names->items[i], value_to_json(values[i]));
    return object;
}

json_t *texts_to_json(const struct texts *texts)
{
    json_t *array = json_array();
    for (size_t i = 0; i < texts->count; i++)
        json_array_append_new(array, json_text(texts->items[i]));
    return array;
}

struct texts texts_from_json(struct arena *arena, const json_t *array)
{
    struct texts texts = {0};
    for (size_t i = 0; i < json_array_size(array); i++)
        texts_add(&texts, arena, value_format(arena, value_from_json(arena, json_array_get(array, i))));
    return texts;
}
