#include "source/cursor.h"

#include <string.h>

struct token_list token_list_read(const char *text, struct arena *arena)
{
    /* Counting first is cheap, and an array that grew in the arena would take twice the memory. */
    struct token_list list = {0};
    struct lexer lexer = lexer_start(text);
    while (lexer_next(&lexer).kind != TOKEN_END)
        list.count++;
    list.items = arena_new(arena, list.count, sizeof *list.items);
    lexer = lexer_start(text);
    for (size_t i = 0; i < list.count; i++)
        list.items[i] = lexer_next(&lexer);
    return list;
}

void token_list_add(struct token_list *list, struct arena *arena, struct cursor at)
{
    *ARENA_PUSH(arena, list->items, list->count) = *cursor_token(at);
}

const struct token *cursor_token(struct cursor at)
{
    static const struct token none = {.start = "", .kind = TOKEN_END};
    return cursor_has_token(at) ? &at.list->items[at.index] : &none;
}

char *cursor_text(struct cursor at, struct arena *arena)
{
    return arena_copy(arena, cursor_token(at)->start, cursor_token(at)->length);
}

char *cursor_join(struct cursor first, struct cursor end, struct arena *arena)
{
    struct buf text = {0};
    for (struct cursor at = first; cursor_before(at, end); at.index++) {
        if (cursor_before(first, at) && cursor_is_name(at) && cursor_is_name(cursor_step(at, -1)))
            buf_puts(&text, " ");
        buf_add(&text, cursor_token(at)->start, cursor_token(at)->length);
    }
    return buf_finish(&text, arena);
}

static bool has_text(struct cursor at, const char *text, size_t length)
{
    const struct token *token = cursor_token(at);
    return length && token->length == length && memcmp(token->start, text, length) == 0;
}

bool cursor_is(struct cursor at, const char *text)
{
    /* The first character settles most calls, without a strlen. */
    return cursor_token(at)->start[0] == text[0] && has_text(at, text, strlen(text));
}

bool cursor_is_name(struct cursor at)
{
    return cursor_token(at)->kind == TOKEN_NAME;
}

bool cursor_is_any(struct cursor at, const char *symbols)
{
    const struct token *token = cursor_token(at);
    return token->kind == TOKEN_SYMBOL && token->length == 1 && strchr(symbols, token->start[0]);
}

bool cursor_same_text(struct cursor a, struct cursor b)
{
    return has_text(a, cursor_token(b)->start, cursor_token(b)->length);
}

bool cursor_follows(struct cursor at, const char *text)
{
    return cursor_is(cursor_step(at, -1), text);
}

bool cursor_matches(struct cursor at, const char *tokens)
{
    for (; *tokens; at.index++) {
        if (cursor_token(at)->start[0] != tokens[0])
            return false;
        size_t length = strcspn(tokens, " ");
        if (!has_text(at, tokens, length))
            return false;
        tokens += length + (tokens[length] == ' ');
    }
    return true;
}

bool cursor_starts_directive(struct cursor at)
{
    return cursor_token(at)->starts_line && cursor_is(at, "#");
}

bool cursor_take(struct cursor *at, const char *text)
{
    bool found = cursor_is(*at, text);
    at->index += found;
    return found;
}

static bool ends_line(struct cursor at)
{
    struct cursor next = cursor_step(at, 1);
    return !cursor_has_token(next) || cursor_token(next)->starts_line;
}

struct cursor cursor_next_on_line(struct cursor at)
{
    return ends_line(at) ? (struct cursor){at.list, (ptrdiff_t)at.list->count} : cursor_step(at, 1);
}

struct cursor cursor_last_on_line(struct cursor at)
{
    while (!ends_line(at))
        at.index++;
    return at;
}

struct cursor cursor_skip_cast(struct cursor at)
{
    if (!cursor_is(at, "static_cast"))
        return at;
    struct cursor limit = cursor_step(at, CURSOR_EXPRESSION_LIMIT);
    while (cursor_has_token(at) && cursor_before(at, limit) && !cursor_is(at, ">"))
        at.index++;
    return cursor_step(at, 1);
}

static struct cursor find(struct cursor at, const char *stops, ptrdiff_t span, bool skips_casts)
{
    struct cursor limit = cursor_step(at, span);
    int depth = 0;
    while (cursor_has_token(at) && cursor_before(at, limit)) {
        if (!depth && cursor_is_any(at, stops))
            break;
        depth += cursor_is_any(at, "([{") - cursor_is_any(at, ")]}");
        if (depth < 0)
            break;
        at.index++;
        if (skips_casts)
            at = cursor_skip_cast(at);
    }
    return at;
}

struct cursor cursor_find(struct cursor from, const char *stops)
{
    return find(from, stops, CURSOR_FIND_LIMIT, false);
}

struct cursor cursor_find_in_expression(struct cursor from, const char *stops)
{
    return find(cursor_skip_cast(from), stops, CURSOR_EXPRESSION_LIMIT, true);
}

struct cursor cursor_closing(struct cursor opening)
{
    return cursor_find(cursor_step(opening, 1), "");
}

struct cursor cursor_skip_pair(struct cursor at, const char *opening, const char *closing)
{
    int depth = 0;
    do {
        depth += cursor_is(at, opening) - cursor_is(at, closing);
        at.index++;
    } while (depth > 0 && cursor_has_token(at));
    return at;
}

/* Drops all but the tokens that a cursor may look back at, and reads on until the window is full. */
static void slide_window(struct token_stream *stream)
{
    size_t dropped = stream->next - MIN(stream->next, STREAM_REACH);
    stream->next -= dropped;
    stream->window.count -= dropped;
    memmove(stream->items, stream->items + dropped, stream->window.count * sizeof *stream->items);
    while (stream->window.count < STREAM_WINDOW) {
        struct token token = lexer_next(&stream->lexer);
        if (token.kind == TOKEN_END)
            return;
        stream->items[stream->window.count++] = token;
    }
}

void token_stream_start(struct token_stream *stream, const char *text)
{
    stream->lexer = lexer_start(text);
    stream->window = (struct token_list){stream->items, 0};
    stream->next = 0;
    slide_window(stream);
}

bool token_stream_next(struct token_stream *stream, struct cursor *at)
{
    if (stream->next + STREAM_REACH >= STREAM_WINDOW)
        slide_window(stream);
    *at = (struct cursor){&stream->window, (ptrdiff_t)stream->next++};
    return cursor_has_token(*at);
}

struct token token_stream_skip_line(struct token_stream *stream)
{
    struct cursor at = {&stream->window, (ptrdiff_t)stream->next - 1};
    while (!ends_line(at))
        token_stream_next(stream, &at);
    return lexer_line_end(cursor_token(at));
}
