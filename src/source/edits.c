#include "source/edits.h"

#include <string.h>

enum { CONTEXT_LINES = 3 };

static bool comes_before(const struct edit *a, const struct edit *b)
{
    return a->site.line != b->site.line ? a->site.line < b->site.line : a->site.column < b->site.column;
}

void edits_add(struct edits *edits, struct arena *arena, struct edit edit)
{
    struct edit *place = ARENA_PUSH(arena, edits->items, edits->count);
    for (; place > edits->items && comes_before(&edit, place - 1); place--)
        *place = place[-1];
    *place = edit;
}

struct texts edits_files(const struct edits *edits, struct arena *arena)
{
    struct texts files = {0};
    for (size_t i = 0; i < edits->count; i++)
        texts_add_once(&files, arena, edits->items[i].file);
    return files;
}

struct key edits_key(const struct edits *edits, const char *file)
{
    struct key key = {0};
    for (size_t i = 0; i < edits->count; i++) {
        const struct edit *edit = &edits->items[i];
        const uint32_t place[] = {edit->site.line, edit->site.column};
        if (text_equal(edit->file, file))
            key = key_join(key, key_join(key_of(place, sizeof place), key_of_text(edit->text)));
    }
    return key;
}

/* Each text has its line end. */
struct line {
    const char *old;
    const char *edited; /* null if it stays */
    const char *added;  /* before it; may be null */
};

struct lines {
    struct arena arena;
    struct line *items;
    size_t count;
};

static bool edit_line(struct lines *lines, const struct edit *edit)
{
    if (!edit->site.line || edit->site.line > lines->count)
        return false;
    struct line *line = &lines->items[edit->site.line - 1];
    if (edit->adds_line) {
        line->added =
            arena_printf(&lines->arena, "%s%s", edit->text, strstr(line->old, "\r\n") ? "\r\n" : "\n");
        return true;
    }
    const char *text = line->edited ? line->edited : line->old;
    const size_t start = edit->site.column - 1 + (edit->site.line == 1 ? text_bom_length(text) : 0);
    if (start > strlen(text) || !text_starts(text + start, edit->site.text))
        return false;
    line->edited = arena_printf(&lines->arena, "%.*s%s%s", (int)start, text, edit->text,
                                text + start + strlen(edit->site.text));
    return true;
}

/* The last edit is made first, so that none moves another's column. */
static bool edit_lines(struct lines *lines, const struct edits *edits, const char *file, const char *text,
                       struct error *err)
{
    for (size_t length = 0; *text; text += length) {
        length = strcspn(text, "\n");
        length += text[length] == '\n';
        ARENA_PUSH(&lines->arena, lines->items, lines->count)->old = arena_copy(&lines->arena, text, length);
    }
    for (size_t i = edits->count; i-- > 0;)
        if (text_equal(edits->items[i].file, file) && !edit_line(lines, &edits->items[i]))
            return error_set(err, ERROR_INPUT, "%s:%u has changed since it was read", file,
                             edits->items[i].site.line);
    return true;
}

bool edits_apply(const struct edits *edits, const char *file, const char *text, struct buf *out,
                 struct error *err)
{
    struct lines lines = {0};
    bool ok = edit_lines(&lines, edits, file, text, err);
    for (size_t i = 0; ok && i < lines.count; i++) {
        buf_puts(out, lines.items[i].added ? lines.items[i].added : "");
        buf_puts(out, lines.items[i].edited ? lines.items[i].edited : lines.items[i].old);
    }
    arena_free(&lines.arena);
    return ok;
}

static bool is_changed(const struct line *line)
{
    return line->edited || line->added;
}

static void write_diff_line(struct buf *out, char sign, const char *text)
{
    buf_printf(out, "%c%s%s", sign, text, strchr(text, '\n') ? "" : "\n\\ No newline at end of file\n");
}

/* `shift` counts the lines that have been added so far. */
static void write_hunk(const struct lines *lines, size_t first, size_t end, size_t *shift, struct buf *out)
{
    size_t added = 0;
    for (size_t i = first; i < end; i++)
        added += lines->items[i].added != NULL;
    buf_printf(out, "@@ -%zu,%zu +%zu,%zu @@\n", first + 1, end - first, first + 1 + *shift,
               end - first + added);
    *shift += added;
    for (const struct line *line = lines->items + first; line < lines->items + end; line++) {
        if (line->added)
            write_diff_line(out, '+', line->added);
        write_diff_line(out, line->edited ? '-' : ' ', line->old);
        if (line->edited)
            write_diff_line(out, '+', line->edited);
    }
}

/* `patch` needs as much context after a change as before it, except at the file's ends. */
static size_t context_end(const struct lines *lines, size_t changed)
{
    return MIN(lines->count, changed + (lines->items[changed].edited != NULL) + CONTEXT_LINES);
}

static void write_hunks(const struct lines *lines, struct buf *out)
{
    for (size_t i = 0, shift = 0; i < lines->count; i++) {
        if (!is_changed(&lines->items[i]))
            continue;
        size_t end = context_end(lines, i);
        for (size_t next = i + 1; next < MIN(lines->count, end + CONTEXT_LINES + 1); next++)
            end = is_changed(&lines->items[next]) ? context_end(lines, next) : end;
        write_hunk(lines, i - MIN(i, CONTEXT_LINES), end, &shift, out);
        i = end - 1;
    }
}

/* `patch` ends a bare name at a space, and reads a quoted one as C does. */
static void write_name(struct buf *out, const char *lead, const char *side, const char *name)
{
    struct buf escaped = {0};
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        buf_printf(&escaped, *at < ' ' || *at == '"' || *at == '\\' ? "\\%03o" : "%c", *at);
    const char *quote = strpbrk(buf_text(&escaped), " \\") ? "\"" : "";
    buf_printf(out, "%s %s%s/%s%s\n", lead, quote, side, buf_text(&escaped), quote);
    buf_free(&escaped);
}

bool edits_diff(const struct edits *edits, const char *file, const char *name, const char *text,
                struct buf *out, struct error *err)
{
    struct lines lines = {0};
    bool ok = edit_lines(&lines, edits, file, text, err);
    if (ok) {
        write_name(out, "---", "a", name);
        write_name(out, "+++", "b", name);
        write_hunks(&lines, out);
    }
    arena_free(&lines.arena);
    return ok;
}
