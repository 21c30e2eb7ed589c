#include "optimize/tree.h"

#include "base/file.h"
#include "source/bundle.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TEXT_LIMIT = 2 << 20, ALL_TEXT_LIMIT = 256 << 20 };

static bool has_any_extension(const char *path, const char *const *extensions)
{
    while (*extensions && !path_has_extension(path, *extensions))
        extensions++;
    return *extensions != NULL;
}

bool path_is_source(const char *path)
{
    static const char *const extensions[] = {".cu", ".cuh", ".c",   ".cc",  ".cpp", ".cxx", ".h",
                                             ".hh", ".hpp", ".hxx", ".inc", ".inl", ".tpp", NULL};
    return has_any_extension(path, extensions);
}

static bool is_build_file(const char *path)
{
    static const char *const extensions[] = {".mk", ".make", ".cmake", ".ninja", ".sh", ".build", NULL};
    static const char *const starts[] = {
        "Makefile",       "makefile",          "GNUmakefile",          "make.",
        "CMakeLists.txt", "CMakePresets.json", "CMakeUserPresets.json"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts(path_name(path), starts[i]))
            return true;
    return has_any_extension(path, extensions);
}

struct reading {
    struct tree *tree;
    struct texts own_files; /* from the root */
    uint64_t byte_limit;
};

static bool is_left_out(const struct reading *reading, const char *path)
{
    static const char *const histories[] = {".git", ".hg", ".svn"};
    static const char *const suffixes[] = {"", "-wal", "-shm", "-journal", ".lock"};
    for (size_t i = 0; i < reading->own_files.count; i++)
        if (text_starts(path, reading->own_files.items[i]) &&
            texts_contain(&(struct texts){(const char **)suffixes, COUNT_OF(suffixes)},
                          path + strlen(reading->own_files.items[i])))
            return true;
    return texts_contain(&(struct texts){(const char **)histories, COUNT_OF(histories)}, path_name(path));
}

/* A CMake cache holds the paths of the sources and of its own folder, so each copy must make its own. */
static enum admission judge(void *context, const struct listing *so_far, const struct listed *item,
                            struct error *err)
{
    struct reading *reading = context;
    struct tree *tree = reading->tree;
    if (is_left_out(reading, item->path))
        return LISTING_SKIPS;
    if (!S_ISREG(item->mode) &&
        file_exists(arena_printf(&tree->arena, "%s/%s/CMakeCache.txt", tree->root, item->path))) {
        texts_add(&tree->build_folders, &tree->arena, item->path);
        return LISTING_SKIPS;
    }
    if (text_equal(item->path, "CMakeCache.txt")) {
        error_write(err, ERROR_INPUT,
                    "CMakeCache.txt holds this tree's absolute path, so a copy would build in your tree");
        error_write_hint(
            err, "remove it and CMakeFiles, and use --build 'cmake -S . -B build && cmake --build build'");
        return LISTING_FAILS;
    }
    if (so_far->count < TREE_FILE_LIMIT && so_far->bytes + item->bytes <= reading->byte_limit)
        return LISTING_TAKES;
    error_write(err, ERROR_INPUT, "%s is too large to copy: the limits are %d files and %s", tree->root,
                TREE_FILE_LIMIT, format_bytes(reading->byte_limit).text);
    error_write_hint(
        err, "start in the program's own folder; move large data out and link to it; or raise --max-bytes");
    return LISTING_FAILS;
}

static bool is_within(const char *path, const char *folder)
{
    size_t length = text_equal(folder, "/") ? 0 : strlen(folder);
    return text_starts(path, folder) && (!path[length] || path[length] == '/');
}

/* A link that leads nowhere may lead to what the build makes. */
static const char *link_destination(struct tree *tree, const char *full_path)
{
    char target[PATH_MAX] = "";
    struct arena *arena = &tree->arena;
    if (file_exists(full_path) || readlink(full_path, target, sizeof target - 1) < 0)
        return path_absolute(arena, full_path);
    const char *joined = path_join(arena, path_folder(arena, full_path), target);
    return path_join(arena, path_absolute(arena, path_folder(arena, joined)), path_name(joined));
}

static bool read_link(struct tree *tree, const char *path, struct error *err)
{
    struct arena *arena = &tree->arena;
    const char *full_path = path_join(arena, tree->root, path), *target = link_destination(tree, full_path);
    struct tree_link *link = ARENA_PUSH(arena, tree->links, tree->link_count);
    *link = (struct tree_link){path, .target = target};
    if (is_within(target, tree->root)) {
        link->target = path_join(arena, ".", arena_printf(arena, ".%s", target + strlen(tree->root)));
        for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
            link->target = arena_printf(arena, "../%s", link->target);
        return true;
    }
    if (is_within(tree->root, target)) {
        error_write(err, ERROR_INPUT, "the link %s leads to %s, and so from a copy back into your tree", path,
                    target);
        return error_hint(err, "remove the link, or start in %s", target);
    }
    struct listed outside;
    if (listed_read(&outside, target, target) && S_ISDIR(outside.mode))
        link->outside_folder = outside;
    return true;
}

bool tree_check_links_unwritten(const struct tree *tree, struct error *err)
{
    for (size_t i = 0; i < tree->link_count; i++) {
        const struct listed *then = &tree->links[i].outside_folder;
        struct listed now;
        if (then->path && listed_read(&now, then->path, then->path) && !listed_is_same(then, &now)) {
            error_write(err, ERROR_INPUT,
                        "the build or the program wrote through the link %s, and all copies would share %s",
                        tree->links[i].path, then->path);
            return error_hint(err, "put a folder in the link's place");
        }
    }
    return true;
}

/* As after a space or -I, and not in ./app or $(DIR)/app. */
static bool starts_path(const char *text, const char *at)
{
    return at == text || strchr(" \t\n\"'=:,;(<>@", at[-1]) ||
           (at - text >= 2 && at[-2] == '-' && isalpha((unsigned char)at[-1]));
}

const char *tree_find_own_path(const struct tree *tree, const char *text, size_t *length)
{
    const char *typed = getenv("PWD"); /* which may lead through a link */
    const char *spellings[] = {tree->root, typed && path_is_same(typed, tree->root) ? typed : tree->root};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        *length = strlen(spellings[i]);
        for (const char *at = text; (at = strstr(at, spellings[i])); at++)
            if (starts_path(text, at) && (!at[*length] || strchr("/ \t\r\n\"':,;)", at[*length])))
                return at;
    }
    return NULL;
}

bool tree_check_text(const struct tree *tree, const char *text, const char *what, struct error *err)
{
    if (!tree_find_own_path(tree, text, &(size_t){0}))
        return true;
    error_write(err, ERROR_INPUT, "%s has the absolute path %s, and so leads from a copy back into your tree",
                what, tree->root);
    return error_hint(
        err, "make the path relative. If it is in a generated file, remove that, and let the build make it");
}

static void read_includes(struct tree *tree, struct tree_source *source)
{
    struct token_stream stream;
    token_stream_start(&stream, source->text);
    for (struct cursor at; token_stream_next(&stream, &at);) {
        if (!cursor_starts_directive(at) || !cursor_is(cursor_step(at, 1), "include"))
            continue;
        const char *operand = cursor_token(cursor_step(at, 2))->start;
        const char *name = *operand == '"' || *operand == '<'
                               ? arena_copy(&tree->arena, operand + 1, strcspn(operand + 1, "\">\n"))
                               : "";
        texts_add(&source->includes, &tree->arena, path_name(name));
    }
}

/* In a source, only a string can be a path. */
static bool check_strings(struct tree *tree, const struct tree_source *source, struct error *err)
{
    if (!tree_find_own_path(tree, source->text, &(size_t){0}))
        return true;
    struct lexer lexer = lexer_start(source->text);
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END;)
        if (token.kind == TOKEN_STRING &&
            !tree_check_text(tree, arena_copy(&tree->arena, token.start, token.length),
                             arena_printf(&tree->arena, "%s:%u", source->path, token.line), err))
            return false;
    return true;
}

/* Null if it is too large, or is no text. */
static const char *read_text(struct tree *tree, const struct listed *item, uint64_t *total)
{
    struct bundle bundle = {&tree->arena, ORIGIN_DISK, .folder = tree->root};
    struct bundle_file file;
    if (item->bytes > TEXT_LIMIT || *total > ALL_TEXT_LIMIT ||
        !bundle_read(&bundle, item->path, &file, &(struct error){0}))
        return NULL;
    *total += file.size;
    return strlen(file.text) == file.size ? file.text : NULL;
}

static bool read_file(struct tree *tree, const struct listed *item, uint64_t *total, struct error *err)
{
    bool is_source = path_is_source(item->path);
    if (!is_source && !is_build_file(item->path) && !(item->mode & S_IXUSR))
        return true;
    const char *text = read_text(tree, item, total);
    if (text || is_source)
        tree->digest =
            key_join(tree->digest,
                     key_join(key_of_text(item->path),
                              text ? key_of_text(text) : key_of(&item->modified, sizeof item->modified)));
    if (!is_source)
        return !text || (!is_build_file(item->path) && !text_starts(text, "#!")) ||
               tree_check_text(tree, text, item->path, err);
    struct tree_source *source = ARENA_PUSH(&tree->arena, tree->sources, tree->source_count);
    *source = (struct tree_source){item->path, .text = text};
    if (text)
        read_includes(tree, source);
    return !text || check_strings(tree, source, err);
}

bool tree_read(struct tree *tree, const char *root, const struct texts *own_files, uint64_t byte_limit,
               struct error *err)
{
    struct arena *arena = &tree->arena;
    struct reading reading = {tree, .byte_limit = byte_limit};
    tree->root = path_absolute(arena, root);
    for (size_t i = 0; i < own_files->count; i++)
        texts_add(
            &reading.own_files, arena,
            path_relative(arena, tree->root,
                          path_join(arena, path_absolute(arena, path_folder(arena, own_files->items[i])),
                                    path_name(own_files->items[i]))));
    bool ok = listing_read(&tree->files, tree->root, (struct listing_filter){judge, &reading}, err);
    uint64_t text_bytes = 0;
    for (size_t i = 0; ok && i < tree->files.count; i++) {
        const struct listed *item = &tree->files.items[i];
        if (!S_ISDIR(item->mode))
            ok = S_ISLNK(item->mode) ? read_link(tree, item->path, err)
                                     : read_file(tree, item, &text_bytes, err);
    }
    return ok;
}

void tree_free(struct tree *tree)
{
    listing_free(&tree->files);
    arena_free(&tree->arena);
}

/* One that cannot be read, or that includes a macro, may include anything. */
static bool includes_any(const struct tree_source *source, const struct map *names)
{
    for (size_t i = 0; i < source->includes.count; i++)
        if (!source->includes.items[i][0] || map_find(names, key_of_text(source->includes.items[i]), NULL))
            return true;
    return !source->text;
}

struct texts tree_dependents(const struct tree *tree, const struct texts *files, struct arena *arena)
{
    struct texts found = {0};
    struct map names = {0};
    bool *is_found = arena_new(arena, tree->source_count, sizeof *is_found);
    for (size_t i = 0; i < files->count; i++) {
        texts_add(&found, arena, files->items[i]);
        map_add(&names, key_of_text(path_name(files->items[i])));
    }
    for (size_t before = 0; found.count > before;) {
        before = found.count;
        for (size_t i = 0; i < tree->source_count; i++) {
            if (is_found[i] || !includes_any(&tree->sources[i], &names))
                continue;
            is_found[i] = true;
            texts_add(&found, arena, tree->sources[i].path);
            map_add(&names, key_of_text(path_name(tree->sources[i].path)));
        }
    }
    map_free(&names);
    return found;
}
