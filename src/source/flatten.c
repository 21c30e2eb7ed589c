#include "source/flatten.h"

#include "base/embedded.h"
#include "base/file.h"
#include "source/lexer.h"

#include <string.h>

enum { FILE_COUNT_LIMIT = 5000 };

/* A stretch of text that is compiled or skipped as a whole. */
struct branch {
    struct branch *outer;
    bool closed;
};

struct header {
    const char *path;
    bool pragma_once, guarded, open;
    const struct branch *written_in;
};

struct flattener {
    struct bundle *bundle;
    const struct texts *folders;
    struct flattened *out;
    struct arena scratch;
    struct header *headers; /* in the order of out->paths */
    struct branch *branch;
    unsigned depth;
    bool past_prologue;
    size_t scanned;
    struct error *err;
};

/* The file being written. */
struct cursor {
    const struct header *header;
    struct lexer lexer;
    const char *copied; /* the text before this has been written */
    unsigned open_conditions;
};

static bool write_file(struct flattener *flattener, const char *path);

void flatten_add_c_library(struct buf *out)
{
    buf_printf(out, "#ifdef __CUDACC_RTC__\n%s#endif\n", embedded_text(C_LIBRARY_PATH));
}

static bool opens_condition(struct lexeme word)
{
    return lexeme_is(word, "if") || lexeme_is(word, "ifdef") || lexeme_is(word, "ifndef");
}

static bool continues_condition(struct lexeme word)
{
    return lexeme_is(word, "else") || (word.kind == LEXEME_NAME && text_starts(word.start, "elif"));
}

static bool starts_directive(struct lexeme lexeme)
{
    return lexeme.starts_line && lexeme_is(lexeme, "#");
}

/* Notes whether a second inclusion of this text would be empty. */
static void find_guard(const char *text, struct header *header)
{
    struct lexer lexer = {.at = text};
    struct lexeme head[6];
    for (size_t i = 0; i < COUNT_OF(head); i++)
        head[i] = lexer_next(&lexer);
    header->guarded = starts_directive(head[0]) && lexeme_is(head[1], "ifndef") &&
                      lexeme_is(head[4], "define") && head[2].length == head[5].length &&
                      !memcmp(head[2].start, head[5].start, head[2].length);
    lexer = (struct lexer){.at = text};
    int open = 0;
    for (struct lexeme lexeme; (lexeme = lexer_next(&lexer)).kind != LEXEME_END;) {
        header->guarded &= open > 0 || lexeme.start == head[0].start;
        struct lexeme word = starts_directive(lexeme) ? lexer_next_on_line(&lexer) : (struct lexeme){0};
        header->guarded &= open != 1 || !continues_condition(word);
        header->pragma_once |= lexeme_is(word, "pragma") && lexeme_is(lexer_next_on_line(&lexer), "once");
        open += opens_condition(word) - lexeme_is(word, "endif");
    }
}

static void write_line_marker(struct buf *out, const struct cursor *cursor, uint32_t line)
{
    buf_printf(out, "#line %u ", line);
    quote_c_string(out, cursor->header->path);
}

static void copy_until(struct flattener *flattener, struct cursor *cursor, const char *end)
{
    struct buf *rest = &flattener->out->rest;
    size_t size = (size_t)(end - cursor->copied);
    char *copy = memcpy(buf_extend(rest, size), cursor->copied, size);
    for (size_t i = 0; i < size; i++)
        if (copy[i] >= *MARK_HIDE && copy[i] <= *MARK_VALUE)
            copy[i] = ' ';
    cursor->copied = end;
}

/* Added lines, even skipped ones, would shift the line numbers in diagnostics. */
static void restore_line(struct flattener *flattener, struct cursor *cursor)
{
    buf_puts(&flattener->out->rest, "\n");
    write_line_marker(&flattener->out->rest, cursor, cursor->lexer.newlines + 2);
}

static const char *resolve(struct flattener *flattener, const char *includer, const char *name, bool quoted)
{
    const char *path = path_join(&flattener->scratch, path_folder(&flattener->scratch, includer), name);
    if (quoted && bundle_has(flattener->bundle, path))
        return path;
    for (size_t i = 0; i < flattener->folders->count; i++) {
        path = path_join(&flattener->scratch, flattener->folders->items[i], name);
        /* A toolkit's folder may be listed, and its headers are still not the user's. */
        const char *toolkit_sign =
            path_join(&flattener->scratch, flattener->folders->items[i], "cuda_runtime.h");
        if (bundle_has(flattener->bundle, path) && !bundle_has(flattener->bundle, toolkit_sign))
            return path;
    }
    return NULL;
}

static void write_toolkit_include(struct flattener *flattener, const struct cursor *cursor, const char *name,
                                  uint32_t line)
{
    struct buf *out = flattener->past_prologue ? &flattener->out->rest : &flattener->out->prologue;
    bool is_c_library = false;
    for (const char *const *header = c_library_headers; *header; header++)
        is_c_library |= text_equal(*header, name);
    flattener->out->includes_toolkit |= !is_c_library;
    buf_puts(out, flattener->past_prologue ? "\n" MARK_HIDE : "");
    if (is_c_library) {
        flatten_add_c_library(out);
        buf_puts(out, "#ifndef __CUDACC_RTC__\n");
    }
    write_line_marker(out, cursor, line);
    buf_printf(out, "\n#include <%s>\n%s%s", name, is_c_library ? "#endif\n" : "",
               flattener->past_prologue ? MARK_SHOW : "");
}

static bool write_include(struct flattener *flattener, struct cursor *cursor, struct lexeme hash,
                          const char *spec)
{
    size_t length =
        *spec == '"' || *spec == '<' ? strcspn(spec + 1, "\">\n" MARK_HIDE MARK_SHOW MARK_VALUE) : 0;
    if (!length) {
        flattener->out->computed_include = flattener->past_prologue = true;
        return true;
    }
    const char *name = arena_copy(&flattener->scratch, spec + 1, length);
    const char *path = resolve(flattener, cursor->header->path, name, *spec == '"');
    copy_until(flattener, cursor, hash.start);
    cursor->copied = cursor->lexer.at;
    if (!path)
        write_toolkit_include(flattener, cursor, name, hash.line);
    else if (!write_file(flattener, path))
        return false;
    restore_line(flattener, cursor);
    return true;
}

static void follow_condition(struct flattener *flattener, struct cursor *cursor, struct lexeme word)
{
    bool opens = opens_condition(word), ends = lexeme_is(word, "endif");
    if (!opens && (!cursor->open_conditions || (!ends && !continues_condition(word))))
        return;
    cursor->open_conditions += opens;
    bool is_guard = cursor->header->guarded && cursor->open_conditions == 1;
    cursor->open_conditions -= ends;
    if (!opens && !is_guard) {
        flattener->branch->closed = true;
        flattener->branch = flattener->branch->outer;
    }
    if (!ends && !is_guard)
        flattener->branch = arena_copy(&flattener->scratch, &(struct branch){flattener->branch, false},
                                       sizeof(struct branch));
    if (!opens) {
        copy_until(flattener, cursor, cursor->lexer.at);
        restore_line(flattener, cursor);
    }
}

static bool write_directive(struct flattener *flattener, struct cursor *cursor, struct lexeme hash)
{
    struct lexeme word = lexer_next_on_line(&cursor->lexer), operand = lexer_next_on_line(&cursor->lexer);
    while (lexer_next_on_line(&cursor->lexer).kind != LEXEME_END)
        continue;
    if (lexeme_is(word, "include"))
        return write_include(flattener, cursor, hash, operand.start);
    if (lexeme_is(word, "pragma") && lexeme_is(operand, "once")) {
        copy_until(flattener, cursor, hash.start);
        cursor->copied = cursor->lexer.at;
        return true;
    }
    flattener->past_prologue = true;
    follow_condition(flattener, cursor, word);
    return true;
}

static bool write_text(struct flattener *flattener, const struct header *header, struct bundle_file file)
{
    struct buf *rest = &flattener->out->rest;
    struct cursor cursor = {.header = header, .lexer = {.at = file.text}, .copied = file.text};
    if (header->pragma_once) {
        struct key_text guard = key_format(key_of_text(header->path));
        buf_printf(rest, "#ifndef GPUTUNE_ONCE_%s\n#define GPUTUNE_ONCE_%s\n", guard.text, guard.text);
    }
    write_line_marker(rest, &cursor, 1);
    buf_puts(rest, "\n");
    for (struct lexeme lexeme; (lexeme = lexer_next(&cursor.lexer)).kind != LEXEME_END;) {
        if (!starts_directive(lexeme))
            flattener->past_prologue = true;
        else if (!write_directive(flattener, &cursor, lexeme))
            return false;
    }
    copy_until(flattener, &cursor, cursor.lexer.at);
    buf_puts(rest, header->pragma_once ? "\n\n#endif\n" : "\n\n");
    return true;
}

static bool check_limits(struct flattener *flattener, struct bundle_file file)
{
    const char *name = bundle_locate(flattener->bundle, file.path);
    flattener->scanned += file.size;
    if (strlen(file.text) != file.size) {
        error_write(flattener->err, ERROR_INPUT, "%s holds zero bytes, as UTF-16 text or a binary file does",
                    name);
        return error_hint(flattener->err, "save it as UTF-8");
    }
    if (flattener->depth > INCLUDE_DEPTH_LIMIT)
        return error_set(flattener->err, ERROR_INPUT, "%s: includes nest deeper than the limit of %d", name,
                         INCLUDE_DEPTH_LIMIT);
    if (MAX(flattener->scanned, flattener->out->rest.size + flattener->out->prologue.size) >
            BUNDLE_FILE_LIMIT ||
        flattener->out->paths.count == FILE_COUNT_LIMIT)
        return error_set(flattener->err, ERROR_INPUT,
                         "%s: with its headers written in, the source passes the limit of %s or %d files",
                         name, format_bytes(BUNDLE_FILE_LIMIT).text, FILE_COUNT_LIMIT);
    return true;
}

static bool write_file(struct flattener *flattener, const char *path)
{
    struct bundle_file file;
    if (!bundle_read(flattener->bundle, path, &file, flattener->err))
        return false;
    size_t index = texts_find(&flattener->out->paths, path);
    struct header *header = &flattener->headers[index];
    if ((header->guarded || header->pragma_once) && (header->open || !header->written_in->closed))
        return true;
    if (!check_limits(flattener, file))
        return false;
    if (!header->path) {
        texts_add(&flattener->out->paths, flattener->bundle->arena, file.path);
        header->path = file.path;
        find_guard(file.text, header);
    }
    header->written_in = flattener->branch;
    header->open = true;
    flattener->depth++;
    bool ok = write_text(flattener, header, file);
    flattener->depth--;
    header->open = false;
    return ok;
}

bool flatten(struct bundle *bundle, const char *path, const struct texts *folders, struct flattened *out,
             struct error *err)
{
    struct branch whole = {0};
    struct flattener flattener = {
        .bundle = bundle, .folders = folders, .out = out, .branch = &whole, .err = err};
    flattener.headers = arena_new(&flattener.scratch, FILE_COUNT_LIMIT + 1, sizeof *flattener.headers);
    bool ok = write_file(&flattener, path);
    arena_free(&flattener.scratch);
    return ok;
}
