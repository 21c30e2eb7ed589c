#include "source/flatten.h"

#include "base/embedded.h"
#include "base/file.h"
#include "source/cursor.h"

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
struct open_file {
    const struct header *header;
    struct token line_end; /* of the directive being written */
    const char *copied;    /* the text before this has been written */
    unsigned open_conditions;
};

static bool write_file(struct flattener *flattener, const char *path);

void flatten_add_c_library(struct buf *out)
{
    buf_printf(out, "#ifdef __CUDACC_RTC__\n%s#endif\n", embedded_text(C_LIBRARY_PATH));
}

enum directive {
    DIRECTIVE_OTHER,
    DIRECTIVE_INCLUDE,
    DIRECTIVE_PRAGMA_ONCE,
    DIRECTIVE_IF,
    DIRECTIVE_ELSE,
    DIRECTIVE_ENDIF
};

/* `word` is the token after the #. */
static enum directive classify(struct cursor word)
{
    if (cursor_is(word, "include"))
        return DIRECTIVE_INCLUDE;
    if (cursor_is(word, "pragma") && cursor_is(cursor_next_on_line(word), "once"))
        return DIRECTIVE_PRAGMA_ONCE;
    if (cursor_is(word, "if") || cursor_is(word, "ifdef") || cursor_is(word, "ifndef"))
        return DIRECTIVE_IF;
    if (cursor_is(word, "else") || text_starts(cursor_token(word)->start, "elif"))
        return DIRECTIVE_ELSE;
    return cursor_is(word, "endif") ? DIRECTIVE_ENDIF : DIRECTIVE_OTHER;
}

/* `#ifndef NAME`, and then `#define NAME`. */
static bool starts_guard(struct cursor hash)
{
    return cursor_is(cursor_next_on_line(hash), "ifndef") && cursor_is(cursor_step(hash, 4), "define") &&
           cursor_same_text(cursor_step(hash, 2), cursor_step(hash, 5));
}

/* Notes whether a second inclusion would be empty. A guard must hold the whole text, and have no #else. */
static void find_guard(const char *text, struct header *header)
{
    struct token_stream stream;
    struct cursor at;
    int depth = 0;
    token_stream_start(&stream, text);
    for (bool is_first = true; token_stream_next(&stream, &at); is_first = false) {
        if (is_first)
            header->guarded = cursor_starts_directive(at) && starts_guard(at);
        else if (depth <= 0)
            header->guarded = false;
        if (!cursor_starts_directive(at))
            continue;
        struct cursor word = cursor_next_on_line(at);
        enum directive directive = classify(word);
        if (depth == 1 && directive == DIRECTIVE_ELSE)
            header->guarded = false;
        header->pragma_once |= directive == DIRECTIVE_PRAGMA_ONCE;
        depth += (directive == DIRECTIVE_IF) - (directive == DIRECTIVE_ENDIF);
        if (cursor_has_token(word)) /* the word of the last #endif is not text after the guard */
            token_stream_next(&stream, &at);
    }
}

static void write_line_marker(struct buf *out, const struct open_file *file, uint32_t line)
{
    buf_printf(out, "#line %u ", line);
    quote_c_string(out, file->header->path);
}

static void copy_until(struct flattener *flattener, struct open_file *file, const char *end)
{
    struct buf *rest = &flattener->out->rest;
    size_t size = (size_t)(end - file->copied);
    char *copy = memcpy(buf_extend(rest, size), file->copied, size);
    for (size_t i = 0; i < size; i++)
        if (copy[i] >= *MARK_HIDE && copy[i] <= *MARK_VALUE)
            copy[i] = ' ';
    file->copied = end;
}

/* Added lines, even skipped ones, would shift the line numbers in diagnostics. */
static void restore_line(struct flattener *flattener, struct open_file *file)
{
    buf_puts(&flattener->out->rest, "\n");
    write_line_marker(&flattener->out->rest, file, file->line_end.line + 1);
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

static void write_toolkit_include(struct flattener *flattener, const struct open_file *file, const char *name,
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
    write_line_marker(out, file, line);
    buf_printf(out, "\n#include <%s>\n%s%s", name, is_c_library ? "#endif\n" : "",
               flattener->past_prologue ? MARK_SHOW : "");
}

/* Leaves the directive that starts at `hash` out of the output. */
static void drop_directive(struct flattener *flattener, struct open_file *file, struct token hash)
{
    copy_until(flattener, file, hash.start);
    file->copied = file->line_end.start;
}

/* `operand` is the text from the opening quote or angle bracket on. */
static bool write_include(struct flattener *flattener, struct open_file *file, struct token hash,
                          const char *operand)
{
    bool is_literal = *operand == '"' || *operand == '<';
    size_t length = is_literal ? strcspn(operand + 1, "\">\n" MARK_HIDE MARK_SHOW MARK_VALUE) : 0;
    if (!length) {
        flattener->out->computed_include = flattener->past_prologue = true;
        return true;
    }
    const char *name = arena_copy(&flattener->scratch, operand + 1, length);
    const char *path = resolve(flattener, file->header->path, name, *operand == '"');
    drop_directive(flattener, file, hash);
    if (!path)
        write_toolkit_include(flattener, file, name, hash.line);
    else if (!write_file(flattener, path))
        return false;
    restore_line(flattener, file);
    return true;
}

/* An include guard starts no branch: what it holds is compiled the first time. */
static bool is_at_guard(const struct open_file *file)
{
    return file->header->guarded && file->open_conditions == 1;
}

static void open_branch(struct flattener *flattener, struct open_file *file)
{
    file->open_conditions++;
    if (is_at_guard(file))
        return;
    struct branch *branch = arena_new(&flattener->scratch, 1, sizeof *branch);
    branch->outer = flattener->branch;
    flattener->branch = branch;
}

/* False if the file has no open #if. */
static bool close_branch(struct flattener *flattener, struct open_file *file)
{
    if (!file->open_conditions)
        return false;
    if (!is_at_guard(file)) {
        flattener->branch->closed = true;
        flattener->branch = flattener->branch->outer;
    }
    file->open_conditions--;
    copy_until(flattener, file, file->line_end.start);
    restore_line(flattener, file);
    return true;
}

static bool write_directive(struct flattener *flattener, struct open_file *file, struct token_stream *stream,
                            struct cursor at)
{
    /* Skipping the line ends the cursors' life, so all is read from them first. */
    const struct token hash = *cursor_token(at);
    const struct cursor word = cursor_next_on_line(at);
    const char *operand = cursor_token(cursor_next_on_line(word))->start;
    const enum directive directive = classify(word);
    file->line_end = token_stream_skip_line(stream);

    if (directive == DIRECTIVE_INCLUDE)
        return write_include(flattener, file, hash, operand);
    if (directive == DIRECTIVE_PRAGMA_ONCE) {
        drop_directive(flattener, file, hash);
        return true;
    }
    flattener->past_prologue = true;
    if (directive == DIRECTIVE_IF)
        open_branch(flattener, file);
    if (directive == DIRECTIVE_ENDIF)
        close_branch(flattener, file);
    if (directive == DIRECTIVE_ELSE && close_branch(flattener, file))
        open_branch(flattener, file);
    return true;
}

static bool write_text(struct flattener *flattener, const struct header *header, struct bundle_file source)
{
    struct buf *rest = &flattener->out->rest;
    struct open_file file = {.header = header, .copied = source.text};
    if (header->pragma_once) {
        struct key_text guard = key_format(key_of_text(header->path));
        buf_printf(rest, "#ifndef GPUTUNE_ONCE_%s\n#define GPUTUNE_ONCE_%s\n", guard.text, guard.text);
    }
    write_line_marker(rest, &file, 1);
    buf_puts(rest, "\n");
    struct token_stream stream;
    token_stream_start(&stream, source.text);
    for (struct cursor at; token_stream_next(&stream, &at);) {
        if (!cursor_starts_directive(at))
            flattener->past_prologue = true;
        else if (!write_directive(flattener, &file, &stream, at))
            return false;
    }
    copy_until(flattener, &file, source.text + source.size);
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
    size_t written = flattener->out->rest.size + flattener->out->prologue.size;
    if (MAX(flattener->scanned, written) > BUNDLE_FILE_LIMIT ||
        flattener->out->paths.count == FILE_COUNT_LIMIT)
        return error_set(flattener->err, ERROR_INPUT,
                         "%s: with its headers included, the source exceeds the limit of %s or %d files",
                         name, format_bytes(BUNDLE_FILE_LIMIT).text, FILE_COUNT_LIMIT);
    return true;
}

/* A copy written in a branch that has ended may have been skipped, so it does not count. */
static bool is_already_included(const struct header *header)
{
    if (!header->guarded && !header->pragma_once)
        return false;
    return header->open || !header->written_in->closed;
}

static bool write_file(struct flattener *flattener, const char *path)
{
    struct bundle_file file;
    if (!bundle_read(flattener->bundle, path, &file, flattener->err))
        return false;
    size_t index = texts_find(&flattener->out->paths, path);
    struct header *header = &flattener->headers[index];
    if (is_already_included(header))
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
