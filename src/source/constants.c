#include "source/constants.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LOOK_BACK_LIMIT = 2000 };

struct token_range range_unwrap(struct token_range range)
{
    while (cursor_is(range.first, "(") && cursor_closing(range.first).index == range.end.index - 1)
        range = (struct token_range){cursor_step(range.first, 1), cursor_step(range.end, -1)};
    return range;
}

/* The range must be on one line. */
static struct site site_of(struct token_range range, struct arena *arena)
{
    const struct token *first = cursor_token(range.first), *last = cursor_token(cursor_step(range.end, -1));
    return (struct site){
        first->line, first->column,
        arena_copy(arena, first->start, (size_t)(last->start + last->length - first->start))};
}

bool macro_value(struct cursor name, struct token_range *value)
{
    if (!cursor_follows(name, "define") || !cursor_starts_directive(cursor_step(name, -2)))
        return false;
    *value = (struct token_range){cursor_step(name, 1), cursor_step(cursor_last_on_line(name), 1)};
    return cursor_before(value->first, value->end);
}

/* As in `enum class name : unsigned {`. */
static bool opens_enum(struct cursor brace)
{
    struct cursor at = cursor_step(brace, -1);
    while ((cursor_is_name(at) || cursor_is(at, ":")) && !cursor_is(at, "enum"))
        at.index--;
    return cursor_is(at, "enum");
}

bool name_is_constant(struct cursor name)
{
    if (!cursor_is(cursor_step(name, 1), "="))
        return false;
    int depth = 0;
    for (struct cursor at = name; cursor_has_token(at) && name.index - at.index < LOOK_BACK_LIMIT;
         at.index--) {
        depth += cursor_is(at, ")") - cursor_is(at, "(");
        if (depth < 0 || cursor_is_any(at, ";{}"))
            return cursor_is(at, "{") && opens_enum(at);
        if (!depth && (cursor_is(at, "const") || cursor_is(at, "constexpr")))
            return true;
    }
    return false;
}

static bool definition_value(struct cursor name, struct token_range *value)
{
    const struct token *token = cursor_token(name);
    if (macro_value(name, value))
        return token->start[token->length] != '(';
    if (!name_is_constant(name))
        return false;
    *value = (struct token_range){cursor_step(name, 2), cursor_find(cursor_step(name, 2), ",;")};
    return true;
}

size_t constant_find(const struct token_list *tokens, const char *name, struct arena *arena,
                     struct site **sites)
{
    size_t count = 0;
    *sites = NULL;
    for (struct cursor at = cursor_start(tokens); cursor_has_token(at); at.index++) {
        struct token_range value;
        if (!cursor_is(at, name) || !definition_value(at, &value))
            continue;
        value = range_unwrap(value);
        if (cursor_before(value.first, value.end) &&
            cursor_token(value.first)->line == cursor_token(cursor_step(value.end, -1))->line)
            *ARENA_PUSH(arena, *sites, count) = site_of(value, arena);
    }
    return count;
}

size_t literals_on_line(const struct token_list *tokens, uint32_t line, struct arena *arena,
                        struct site **sites)
{
    size_t count = 0;
    *sites = NULL;
    for (struct cursor at = cursor_start(tokens); cursor_has_token(at); at.index++)
        if (cursor_token(at)->line == line &&
            (cursor_token(at)->kind == TOKEN_NUMBER || cursor_is(at, "true") || cursor_is(at, "false")))
            *ARENA_PUSH(arena, *sites, count) = site_of((struct token_range){at, cursor_step(at, 1)}, arena);
    return count;
}

bool literal_read(const char *text, int64_t *number, const char **suffix)
{
    char *end = NULL;
    *number = strtoll(text, &end, 0);
    if (suffix)
        *suffix = end;
    return isdigit((unsigned char)*text) && !end[strspn(end, "uUlL")] && *number < INT64_MAX;
}
