/*
 * A place among the tokens of CUDA C++. A cursor is a small value: copy it to look ahead or back. It may step
 * off either end, where it matches nothing, so callers need no bounds checks.
 */
#ifndef SOURCE_CURSOR_H
#define SOURCE_CURSOR_H

#include "source/lexer.h"

struct token_list {
    struct token *items;
    size_t count;
};

struct cursor {
    const struct token_list *list; /* which must outlive the cursor */
    ptrdiff_t index;
};

/* Every token, those of directives included. It takes up to 24 bytes for each byte of text. */
struct token_list token_list_read(const char *text, struct arena *arena);
/* For a list of chosen tokens, such as those outside directives. Start with a zeroed list. */
void token_list_add(struct token_list *list, struct arena *arena, struct cursor at);

/* Moving. */

static inline struct cursor cursor_start(const struct token_list *list)
{
    return (struct cursor){list, 0};
}

static inline struct cursor cursor_step(struct cursor at, ptrdiff_t tokens)
{
    return (struct cursor){at.list, at.index + tokens};
}

static inline bool cursor_has_token(struct cursor at)
{
    return at.index >= 0 && (size_t)at.index < at.list->count;
}

static inline bool cursor_before(struct cursor a, struct cursor b)
{
    return a.index < b.index;
}

static inline struct cursor cursor_min(struct cursor a, struct cursor b)
{
    return cursor_before(a, b) ? a : b;
}

/* Steps over the token if it is `text`. */
bool cursor_take(struct cursor *at, const char *text);
/* Off the end, if the line has no more. */
struct cursor cursor_next_on_line(struct cursor at);
struct cursor cursor_last_on_line(struct cursor at);

/* Reading and matching. */

/* With its line and column. Off either end, it is an empty token of kind TOKEN_END. */
const struct token *cursor_token(struct cursor at) NEVER_NULL;
char *cursor_text(struct cursor at, struct arena *arena) NEVER_NULL;
/* The tokens before `end`, with a space only between two names. */
char *cursor_join(struct cursor first, struct cursor end, struct arena *arena) NEVER_NULL;

bool cursor_is(struct cursor at, const char *text);
bool cursor_is_name(struct cursor at);
/* One of these one-character symbols, as in ",;". */
bool cursor_is_any(struct cursor at, const char *symbols);
bool cursor_same_text(struct cursor a, struct cursor b);
/* The token before is `text`. */
bool cursor_follows(struct cursor at, const char *text);
/* These tokens come in a row, as in "extern __shared__" or "< < <". */
bool cursor_matches(struct cursor at, const char *tokens);
bool cursor_starts_directive(struct cursor at);

/* Brackets. The two searches give up at a limit, which keeps broken text from costing quadratic time. */

enum { CURSOR_FIND_LIMIT = 200000, CURSOR_EXPRESSION_LIMIT = 200 };

/* The first of the symbols `stops` outside (), [] and {}, or else the first unmatched closing bracket. */
struct cursor cursor_find(struct cursor from, const char *stops);
/* The same within one short expression, where the angle brackets of a static_cast are not stops. */
struct cursor cursor_find_in_expression(struct cursor from, const char *stops);
/* The bracket that closes this one, as cursor_find finds it. */
struct cursor cursor_closing(struct cursor opening);
/* Just past the `closing` that matches, whatever other brackets do. One step, if not at an `opening`. */
struct cursor cursor_skip_pair(struct cursor at, const char *opening, const char *closing);
/* Just past `static_cast<type>`; or `at`, if there is none. */
struct cursor cursor_skip_cast(struct cursor at);

/*
 * One pass over a text of any size, in constant memory. Each cursor that it gives can look STREAM_REACH
 * tokens ahead and back, and is valid until the stream next moves. Do not copy a stream.
 */

enum { STREAM_REACH = 8, STREAM_WINDOW = 128 };

struct token_stream {
    struct lexer lexer;
    struct token items[STREAM_WINDOW];
    struct token_list window;
    size_t next;
};

void token_stream_start(struct token_stream *stream, const char *text);
/* False at the end of the text. */
bool token_stream_next(struct token_stream *stream, struct cursor *at);
/* Skips the rest of the line of the token last given. Returns an empty token at the line's end. */
struct token token_stream_skip_line(struct token_stream *stream);

#endif
