#include "space/draft/guess.h"

#include "expr/expr.h"

#include <stdlib.h>
#include <string.h>

enum { COMMENT_COLUMN = 64 };

bool guess_is_block(const char *name)
{
    bool is_short = strlen(name) == 2 && name[0] == 'B' && strchr("XYS", name[1]);
    return (is_short || text_contains_any(name, "block thread tpb")) && !text_contains_any(name, "blocks") &&
           !guess_is_share(name);
}

bool guess_is_share(const char *name)
{
    return text_contains_any(name, "per_thread perthread items ept vec elems coarsen");
}

bool guess_read_default(const struct macro *macro, long *present)
{
    char *end = NULL;
    *present = strtol(macro->text, &end, 0);
    return !*end && *present >= 0 && *present <= INT32_MAX;
}

const char *guess_list(struct arena *arena, long present, long lowest, long highest)
{
    const char *list = arena_printf(arena, "[%ld", present);
    for (long value = lowest; value <= highest; value = value ? 2 * value : 1)
        if (value != present)
            list = arena_printf(arena, "%s, %ld", list, value);
    return arena_printf(arena, "%s]", list);
}

struct guess guess_values(struct arena *arena, const char *name, long present)
{
    long first = present < 0 ? 1 : present;
    if (guess_is_share(name))
        return (struct guess){guess_list(arena, first, 1, 8), "GUESS: the values"};
    if (text_contains_any(name, "unroll tile chunk stage warp pad batch") || present < 0)
        return (struct guess){guess_list(arena, first, MAX(present / 4, 1), MAX(2 * present, 8)),
                              "GUESS: the values"};
    if (present <= 1)
        return (struct guess){guess_list(arena, present, 0, 1), "GUESS: it is an on/off switch"};
    return (struct guess){guess_list(arena, present, 1, 0),
                          "GUESS: add values, unless they change the output"};
}

struct guess guess_block_values(struct arena *arena, long present, bool is_flat)
{
    const char *note = "GUESS: this is the block's size";
    if (is_flat)
        return (struct guess){guess_list(arena, present < 0 ? 256 : present, 64, 1024), note};
    return (struct guess){guess_list(arena, present < 0 ? 16 : present, 4, 64), note};
}

const char *guess_length(const struct outline *outline, struct arena *arena, const char *length)
{
    uint64_t cost = 0;
    struct value values[NAME_LIMIT], result;
    struct scope scope = {.arena = arena, .cost = &cost};
    struct error ignored;
    const struct bindings bindings = {.problem = values};
    for (size_t i = 0; i < outline->macro_count && scope.problem.count < NAME_LIMIT; i++) {
        const struct expr *value = expr_parse(&scope, outline->macros[i].text, "", &ignored);
        if (value && expr_evaluate(value, &bindings, &values[scope.problem.count], &ignored))
            texts_add(&scope.problem, arena, outline->macros[i].name);
    }
    const struct expr *expr = expr_parse(&scope, length, "", &ignored);
    if (!expr || !expr_evaluate(expr, &bindings, &result, &ignored) || result.kind != VALUE_INTEGER)
        return NULL;
    return value_format(arena, result);
}

void guess_write_line(struct buf *out, const char *text, const char *comment)
{
    if (comment) {
        buf_printf(out, "%-*s # ", COMMENT_COLUMN, text);
        quote_c_comment(out, comment);
    } else {
        buf_puts(out, text);
    }
    buf_puts(out, "\n");
}

void guess_write_nvcc(struct buf *out)
{
    guess_write_line(out, "compiler: nvcc",
                     "for the host code; put that inside #ifndef __CUDACC_RTC__ and remove this line to "
                     "compile far faster");
}

const char *guess_quote(struct arena *arena, const char *text)
{
    struct buf out = {0};
    buf_puts(&out, "'");
    for (; *text; text++)
        buf_printf(&out, *text == '\'' ? "'%c" : "%c", *text);
    buf_puts(&out, "'");
    return buf_finish(&out, arena);
}
