#include "optimize/tree.h"

#include "base/file.h"
#include "optimize/own_path.h"
#include "source/bundle.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TEXT_LIMIT = 2 << 20, ALL_TEXT_LIMIT = 256 << 20, SHARED_FILE_LIMIT = 5000 };

bool path_is_source(const char *path)
{
    static const char *const extensions[] = {".cu", ".cuh", ".c",   ".cc",  ".cpp", ".cxx", ".h",
                                             ".hh", ".hpp", ".hxx", ".inc", ".inl", ".tpp", NULL};
    return path_has_any_extension(path, extensions);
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
    return path_has_any_extension(path, extensions);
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

static enum admission take_the_first(void *context, const struct listing *so_far, const struct listed *item,
                                     struct error *err)
{
    (void)context, (void)item, (void)err;
    return so_far->count < SHARED_FILE_LIMIT ? LISTING_TAKES : LISTING_SKIPS;
}

static struct key listed_key(const struct listed *item)
{
    return key_join(key_of_text(item->path), key_of(&item->modified, sizeof item->modified));
}

/* Zero for what is no folder. */
static struct key content_key(const char *folder)
{
    struct listing listing = {0};
    struct listed top;
    if (!listed_read(&top, folder, folder) || !S_ISDIR(top.mode))
        return (struct key){0};
    struct key key = listed_key(&top);
    listing_read(&listing, folder, (struct listing_filter){take_the_first, NULL}, &(struct error){0});
    for (size_t i = 0; i < listing.count; i++)
        key = key_join(key, listed_key(&listing.items[i]));
    listing_free(&listing);
    return key;
}

static bool read_link(struct tree *tree, const char *path, struct error *err)
{
    struct arena *arena = &tree->arena;
    const char *full_path = path_join(arena, tree->root, path), *target = link_destination(tree, full_path);
    struct tree_link *link = ARENA_PUSH(arena, tree->links, tree->link_count);
    *link = (struct tree_link){path, .target = target};
    if (path_is_within(target, tree->root)) {
        link->target = path_join(arena, ".", arena_printf(arena, ".%s", target + strlen(tree->root)));
        for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
            link->target = arena_printf(arena, "../%s", link->target);
        return true;
    }
    if (path_is_within(tree->root, target)) {
        error_write(err, ERROR_INPUT, "the link %s leads to %s, and so from a copy back into your tree", path,
                    target);
        return error_hint(err, "remove the link, or start in %s", target);
    }
    link->shared_content = content_key(target);
    return true;
}

/* Other files may be logs, or the user's own work. */
static bool is_built(const struct listed *item)
{
    return S_ISREG(item->mode) && (item->mode & S_IXUSR || path_has_extension(item->path, ".o"));
}

bool tree_check_unwritten(const struct tree *tree, struct error *err)
{
    for (const struct tree_link *link = tree->links; link && link < tree->links + tree->link_count; link++) {
        if (link->shared_content.low && !key_equal(link->shared_content, content_key(link->target))) {
            error_write(err, ERROR_INPUT,
                        "the build or the program wrote through the link %s, and all copies would share %s",
                        link->path, link->target);
            return error_hint(err, "put a folder in the link's place");
        }
    }
    bool ok = true;
    struct tree now = {.root = tree->root};
    listing_read(&now.files, tree->root,
                 (struct listing_filter){judge, &(struct reading){&now, .byte_limit = UINT64_MAX}},
                 &(struct error){0});
    for (size_t i = 0; ok && i < now.files.count; i++)
        if (is_built(&now.files.items[i]) && listing_lacks(&tree->files, &now.files.items[i]))
            ok = error_set(
                err, ERROR_INPUT,
                "%s/%s was written while a copy was built, so the build may lead back into your tree",
                tree->root, now.files.items[i].path);
    tree_free(&now);
    return ok || error_hint(err, "make its paths relative, and do not build in the tree meanwhile");
}

struct key tree_named_files_key(const struct tree *tree, const char *command)
{
    struct key key = {0};
    for (size_t i = 0; i < tree->files.count; i++)
        if (!S_ISDIR(tree->files.items[i].mode) && !is_built(&tree->files.items[i]) &&
            strstr(command, tree->files.items[i].path))
            key = key_join(key, listed_key(&tree->files.items[i]));
    return key;
}

static bool read_build_text(struct tree *tree, const char *path, const char *text, struct error *err)
{
    char *code = arena_text(&tree->arena, text);
    for (char *at = code; (at = strchr(at, '#')); at++)
        if (at == code || isspace((unsigned char)at[-1]))
            memset(at, ' ', strcspn(at, "\n"));
    texts_add(&tree->build_texts, &tree->arena, code);
    return own_path_refuse(tree->root, code, path, err);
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
    if (!own_path_find(tree->root, source->text, &(size_t){0}))
        return true;
    struct lexer lexer = lexer_start(source->text);
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END;)
        if (token.kind == TOKEN_STRING &&
            !own_path_refuse(tree->root, arena_copy(&tree->arena, token.start, token.length),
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
               read_build_text(tree, item->path, text, err);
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
