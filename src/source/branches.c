#include "source/branches.h"

#include "source/cursor.h"

#include <string.h>

enum { DEPTH_LIMIT = 64 };

struct conditional {
    enum { CONDITIONAL_IF, CONDITIONAL_ELSE, CONDITIONAL_END } kind;
    const char *start, *end; /* of its line */
};

/* False at the end of the text. */
static bool next_conditional(struct token_stream *stream, struct conditional *found)
{
    for (struct cursor at; token_stream_next(stream, &at);) {
        if (!cursor_starts_directive(at))
            continue;
        const char *word = cursor_token(cursor_next_on_line(at))->start;
        found->start = cursor_token(at)->start;
        found->end = token_stream_skip_line(stream).start;
        if (text_starts(word, "if"))
            found->kind = CONDITIONAL_IF;
        else if (text_starts(word, "el"))
            found->kind = CONDITIONAL_ELSE;
        else if (text_starts(word, "endif"))
            found->kind = CONDITIONAL_END;
        else
            continue;
        return true;
    }
    return false;
}

const char *branches_mark(const char *text, struct arena *arena, struct texts *macros)
{
    struct token_stream stream;
    struct buf out = {0};
    token_stream_start(&stream, text);
    for (struct conditional line; next_conditional(&stream, &line);) {
        if (line.kind == CONDITIONAL_END)
            continue;
        texts_add(macros, arena, arena_printf(arena, "GPUTUNE_BRANCH_%zu", macros->count));
        buf_add(&out, text, (size_t)(line.end - text));
        buf_printf(&out, "\n#define %s\n", macros->items[macros->count - 1]);
        text = line.end;
    }
    buf_puts(&out, text);
    return buf_finish(&out, arena);
}

static bool tests_macro(struct conditional line, const char *name)
{
    return memmem(line.start, (size_t)(line.end - line.start), name, strlen(name)) != NULL;
}

const char *branches_keep(const char *text, const bool *taken, struct arena *arena)
{
    struct level {
        bool is_kept, tests_compiler;
    } levels[DEPTH_LIMIT + 1] = {{.is_kept = true}};
    size_t depth = 0;
    struct token_stream stream;
    struct buf out = {0};
    token_stream_start(&stream, text);
    for (struct conditional line; next_conditional(&stream, &line); text = line.end) {
        const char *from = levels[MIN(depth, DEPTH_LIMIT)].is_kept ? text : line.start;
        buf_puts(&out, "\n");
        buf_add(&out, from, (size_t)(line.end - from));
        depth += line.kind == CONDITIONAL_IF;
        depth -= line.kind == CONDITIONAL_END && depth;
        bool is_taken = line.kind != CONDITIONAL_END && *taken++;
        if (line.kind == CONDITIONAL_END || !depth || depth > DEPTH_LIMIT)
            continue;
        if (line.kind == CONDITIONAL_IF)
            levels[depth].tests_compiler =
                tests_macro(line, "__CUDACC_RTC__") || tests_macro(line, "__NVCC__");
        levels[depth].is_kept = is_taken || (levels[depth].tests_compiler && levels[depth - 1].is_kept);
    }
    buf_puts(&out, text);
    return buf_finish(&out, arena);
}
