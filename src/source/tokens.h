/* Steps over a source's tokens. A place past the end matches nothing. */
#ifndef SOURCE_TOKENS_H
#define SOURCE_TOKENS_H

#include "source/host_code.h"

#include <string.h>

enum { SPAN_LIMIT = 200 };

static inline bool is(const struct host_code *code, size_t at, const char *text)
{
    return at < code->count && lexeme_is(code->tokens[at], text);
}

static inline bool is_name(const struct host_code *code, size_t at)
{
    return at < code->count && code->tokens[at].kind == LEXEME_NAME;
}

static inline bool is_any(const struct host_code *code, size_t at, const char *symbols)
{
    return at < code->count && code->tokens[at].kind == LEXEME_SYMBOL && code->tokens[at].length == 1 &&
           strchr(symbols, code->tokens[at].start[0]);
}

/* Just past the `static_cast<type>` at `at`; or `at`, if there is none. */
static inline size_t skip_cast(const struct host_code *code, size_t at)
{
    if (!is(code, at, "static_cast"))
        return at;
    for (size_t end = MIN(code->count, at + SPAN_LIMIT); at < end && !is(code, at, ">");)
        at++;
    return at + 1;
}

/* The first of `stops` that no bracket holds; an unmatched closing bracket stops it too. */
static inline size_t find_stop(const struct host_code *code, size_t at, const char *stops)
{
    int open = 0;
    at = skip_cast(code, at);
    for (size_t end = MIN(code->count, at + SPAN_LIMIT); at < end && (open || !is_any(code, at, stops));
         at = skip_cast(code, at + 1))
        if ((open += is_any(code, at, "([{") - is_any(code, at, ")]}")) < 0)
            break;
    return at;
}

#endif
