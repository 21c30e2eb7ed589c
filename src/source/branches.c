#include "source/branches.h"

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

/* Starts each branch with a line that has its number between these two texts. Returns the next number. */
static size_t start_branches(const char *text, const char *before, size_t number, const char *after,
                             struct buf *out)
{
    struct token_stream stream;
    token_stream_start(&stream, text);
    for (struct conditional line; next_conditional(&stream, &line);) {
        if (line.kind == CONDITIONAL_END)
            continue;
        buf_add(out, text, (size_t)(line.end - text));
        buf_printf(out, "\n%s%zu%s\n", before, number++, after);
        text = line.end;
    }
    buf_puts(out, text);
    return number;
}

const char *branches_mark(const char *text, struct arena *arena, struct texts *macros)
{
    struct buf out = {0};
    size_t count = start_branches(text, "#define GPUTUNE_BRANCH_", 0, "", &out);
    for (size_t i = 0; i < count; i++)
        texts_add(macros, arena, arena_printf(arena, "GPUTUNE_BRANCH_%zu", i));
    return buf_finish(&out, arena);
}

const char *branches_announce(const char *text, const char *label, struct arena *arena, size_t *count)
{
    struct buf out = {0};
    const char *before = arena_printf(arena, "#pragma GCC warning \"%s ", label), *after = ";\"";
    buf_printf(&out, "%s0%s\n", before, after);
    *count = start_branches(text, before, 1, after, &out);
    return buf_finish(&out, arena);
}

struct token_list branches_heard(const char *text, const bool *heard, struct arena *arena)
{
    struct token_list tokens = token_list_read(text, arena);
    struct token_stream stream;
    struct conditional line;
    bool is_kept[DEPTH_LIMIT + 1] = {*heard++};
    size_t depth = 0, kept = 0;
    token_stream_start(&stream, text);
    bool has_line = next_conditional(&stream, &line);
    for (size_t i = 0; i < tokens.count; i++) {
        for (; has_line && tokens.items[i].start >= line.end; has_line = next_conditional(&stream, &line)) {
            depth += line.kind == CONDITIONAL_IF;
            depth -= line.kind == CONDITIONAL_END && depth;
            if (line.kind != CONDITIONAL_END)
                is_kept[MIN(depth, DEPTH_LIMIT)] = *heard++;
        }
        if (is_kept[MIN(depth, DEPTH_LIMIT)])
            tokens.items[kept++] = tokens.items[i];
    }
    tokens.count = kept;
    return tokens;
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
