#include "source/flatten.h"

#include "base/embedded.h"
#include "base/file.h"
#include "source/cursor.h"
#include "source/library_headers.h"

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
    struct map named, unrolled; /* what `out` lists */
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
    DIRECTIVE_PRAGMA_UNROLL,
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
    if (cursor_is(word, "pragma") && cursor_is(cursor_next_on_line(word), "unroll"))
        return DIRECTIVE_PRAGMA_UNROLL;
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

static bool is_library_header(struct flattener *flattener, const char *folder, const char *name)
{
    struct arena *scratch = &flattener->scratch;
    struct mapping file = {0};
    bool is_named_so =
        header_is_cutlass(name) ||
        (header_is_toolkits(name) && bundle_has(flattener->bundle, path_join(scratch, folder, TOOLKIT_SIGN)));
    /* A stored copy has only the user's own. */
    bool is = is_named_so && flattener->bundle->origin == ORIGIN_DISK &&
              file_map(bundle_locate(flattener->bundle, path_join(scratch, folder, name)), &file,
                       &(struct error){0}) &&
              header_is_nvidias(file);
    file_unmap(&file);
    return is;
}

/* Null unless it is one of the user's own headers. The others are left to the compiler. */
static const char *resolve(struct flattener *flattener, const char *includer, const char *name, bool quoted)
{
    struct arena *arena = flattener->bundle->arena;
    const char *path = path_join(&flattener->scratch, path_folder(&flattener->scratch, includer), name);
    if ((quoted || name[0] == '/') && bundle_has(flattener->bundle, path))
        return path;
    for (size_t i = 0; i < flattener->folders->count; i++) {
        const char *folder = flattener->folders->items[i];
        path = path_join(&flattener->scratch, folder, name);
        if (!bundle_has(flattener->bundle, path))
            continue;
        if (!is_library_header(flattener, folder, name))
            return path;
        flattener->out->needs_folders = true;
        break;
    }
    if (map_add(&flattener->named, key_of_text(name)))
        texts_add(&flattener->out->outside, arena, arena_text(arena, name));
    return NULL;
}

/* `operand` is the text from the opening quote or angle bracket on. Null if it is no literal name. */
static const char *header_name(struct flattener *flattener, const char *operand)
{
    bool is_literal = *operand == '"' || *operand == '<';
    size_t length = is_literal ? strcspn(operand + 1, "\">\n" MARK_HIDE MARK_SHOW MARK_VALUE) : 0;
    return length ? arena_copy(&flattener->scratch, operand + 1, length) : NULL;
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
    const char *name = header_name(flattener, operand);
    if (!name) {
        flattener->out->computed_include = flattener->past_prologue = true;
        return true;
    }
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

/* The compiler sees one file, in some other folder, so it could not tell whether the user has this header.
 * The answer takes as many lines as the question. */
static bool answer_has_include(struct flattener *flattener, struct open_file *file, const char *word)
{
    const char *operand = word + strlen("__has_include");
    operand += strspn(operand, " \t(");
    const char *name = header_name(flattener, operand);
    const char *after = name ? operand + 1 + strlen(name) : NULL;
    if (!after || !*after || after[1 + strspn(after + 1, " \t")] != ')') {
        flattener->out->computed_include |= text_name_length(operand) > 0 && operand[-1] == '(';
        return true;
    }
    const char *path = resolve(flattener, file->header->path, name, *operand == '"');
    copy_until(flattener, file, word);
    buf_printf(&flattener->out->rest, path ? "1" : "__has_include(<%s>)", name);
    file->copied = strchr(after, ')') + 1;
    /* A stored copy of the files must give the same answer. */
    return !path || bundle_read(flattener->bundle, path, &(struct bundle_file){0}, flattener->err);
}

/* nvcc expands no macro in `#pragma unroll`, though NVRTC does. _Pragma gets round that. */
static void write_unroll(struct flattener *flattener, struct open_file *file, struct token hash,
                         const char *count)
{
    drop_directive(flattener, file, hash);
    buf_printf(&flattener->out->rest,
               "#ifdef __CUDACC_RTC__\n#pragma unroll %s\n#else\n"
               "#define GPUTUNE_PRAGMA(...) _Pragma(#__VA_ARGS__)\n"
               "#define GPUTUNE_UNROLL(...) GPUTUNE_PRAGMA(unroll __VA_ARGS__)\n"
               "GPUTUNE_UNROLL(%s)\n#endif",
               count, count);
    restore_line(flattener, file);
}

static void note_unroll(struct flattener *flattener, struct open_file *file, struct token hash,
                        struct cursor count)
{
    struct arena *arena = flattener->bundle->arena;
    struct cursor end = cursor_step(cursor_last_on_line(count), 1);
    bool has_name = false;
    for (struct cursor at = count; cursor_has_token(at); at = cursor_next_on_line(at)) {
        if (cursor_is_name(at) &&
            map_add(&flattener->unrolled, key_of(cursor_token(at)->start, cursor_token(at)->length)))
            texts_add(&flattener->out->unrolled, arena, cursor_text(at, arena));
        has_name |= cursor_is_name(at);
    }
    if (!has_name)
        return;
    const struct token *first = cursor_token(count), *last = cursor_token(cursor_step(end, -1));
    const char *text =
        arena_copy(&flattener->scratch, first->start, (size_t)(last->start + last->length - first->start));
    if (!strpbrk(text, MARK_HIDE MARK_SHOW MARK_VALUE))
        write_unroll(flattener, file, hash, text);
}

/* For the few directives whose every token matters. */
static bool read_whole_line(struct flattener *flattener, struct open_file *file, struct token hash,
                            enum directive directive)
{
    size_t length = (size_t)(file->line_end.start - hash.start);
    if (directive != DIRECTIVE_PRAGMA_UNROLL && !memmem(hash.start, length, "__has_include", 13))
        return true;
    struct arena arena = {0};
    const char *line = arena_copy(&arena, hash.start, length);
    const struct token_list tokens = token_list_read(line, &arena);
    bool ok = true;
    if (directive == DIRECTIVE_PRAGMA_UNROLL)
        note_unroll(flattener, file, hash, cursor_step(cursor_start(&tokens), 3));
    for (struct cursor at = cursor_start(&tokens); ok && cursor_has_token(at); at.index++) {
        const char *original = hash.start + (cursor_token(at)->start - line);
        if (cursor_is(at, "__has_include") && !cursor_follows(at, "define") && original >= file->copied)
            ok = answer_has_include(flattener, file, original);
    }
    arena_free(&arena);
    return ok;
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
    if (!read_whole_line(flattener, file, hash, directive))
        return false;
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
    if (!bundle_check_text(flattener->bundle, file, flattener->err))
        return false;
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
    if (!bundle_read_edited(flattener->bundle, path, &file, flattener->err))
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
    map_free(&flattener.named);
    map_free(&flattener.unrolled);
    arena_free(&flattener.scratch);
    return ok;
}
