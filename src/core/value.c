#include "core/value.h"

#include <inttypes.h>
#include <string.h>

/* These keep a word or a real apart from an integer with the same bytes. Stored keys hold them. */
enum { REAL_SALT = 2, WORD_SALT = 3 };

bool value_is_true(struct value value)
{
    switch (value.kind) {
    case VALUE_REAL:
        return value.real != 0;
    case VALUE_WORD:
        return value.word[0] != '\0';
    case VALUE_LIST:
        return value.count != 0;
    default:
        return value.integer != 0;
    }
}

/* A long double holds every int64_t and every double exactly. */
static long double exactly(struct value number)
{
    return number.kind == VALUE_REAL ? (long double)number.real : (long double)number.integer;
}

bool value_equal(struct value a, struct value b)
{
    if (value_is_number(a) && value_is_number(b))
        return exactly(a) == exactly(b);
    if (a.kind != b.kind || a.count != b.count)
        return false;
    for (uint32_t i = 0; i < a.count; i++)
        if (!value_equal(a.items[i], b.items[i]))
            return false;
    return a.kind == VALUE_LIST || text_equal(a.word, b.word);
}

struct key value_key(struct value value)
{
    if (value.kind == VALUE_WORD)
        return key_join(key_of_text(value.word), key_of_number(WORD_SALT));
    if (value.kind != VALUE_REAL)
        return key_of_number((uint64_t)value.integer);
    bool fits_integer = value.real > -0x1p63 && value.real < 0x1p63;
    if (fits_integer && value.real == (double)(int64_t)value.real)
        return key_of_number((uint64_t)(int64_t)value.real);
    return key_join(key_of(&value.real, sizeof value.real), key_of_number(REAL_SALT));
}

struct key values_key(const struct value *values, size_t count)
{
    struct key key = {0};
    for (size_t i = 0; i < count; i++)
        key = key_join(key, value_key(values[i]));
    return key;
}

size_t values_find(const struct value *values, size_t count, struct value wanted)
{
    size_t i = 0;
    while (i < count && !value_equal(values[i], wanted))
        i++;
    return i;
}

const char *value_format(struct arena *arena, struct value value)
{
    switch (value.kind) {
    case VALUE_BOOL:
        return value.integer ? "true" : "false";
    case VALUE_REAL:
        return arena_text(arena, format_real(value.real).text);
    case VALUE_WORD:
        return value.word;
    case VALUE_LIST:
        return "a list";
    default:
        return arena_printf(arena, "%" PRId64, value.integer);
    }
}

const char *value_format_c(struct arena *arena, struct value value)
{
    return value_format(arena, value.kind == VALUE_BOOL ? value_integer(value.integer) : value);
}

const char *values_format(struct arena *arena, const struct texts *names, const struct value *values,
                          const char *separator)
{
    struct buf out = {0};
    for (size_t i = 0; i < names->count; i++)
        buf_printf(&out, "%s%s=%s", i ? separator : "", names->items[i], value_format(arena, values[i]));
    return buf_finish(&out, arena);
}

const char *values_format_changes(const struct texts *names, const struct value *values,
                                  const struct value *baseline, uint64_t chosen, struct arena *arena)
{
    struct texts changes = {0};
    for (size_t i = 0; i < names->count; i++)
        if (chosen >> i & 1 && !value_equal(values[i], baseline[i]))
            texts_add(&changes, arena,
                      arena_printf(arena, "%s=%s", names->items[i], value_format(arena, values[i])));
    return texts_join(&changes, arena, " ");
}
