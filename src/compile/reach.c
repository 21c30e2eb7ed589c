#include "compile/reach.h"

#include "base/clock.h"
#include "base/fingerprint.h"
#include "compile/nvcc.h"
#include "source/library_headers.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LISTED_LIMIT = 20000, BANNER_BYTES = 512 };

struct reach {
    struct arena arena;
    struct texts folders, library_folders;
    struct map names, seen;
    struct texts files; /* to read, in turn */
    size_t listed;      /* entries of the user's folders */
    struct key key;
};

static void add_file(struct reach *reach, const char *path)
{
    if (map_add(&reach->seen, key_of_text(path)) && file_is_regular(path))
        texts_add(&reach->files, &reach->arena, path);
}

/* Every folder's file of that name counts, since #include_next can reach them all. */
static void add_name(struct reach *reach, const char *name)
{
    if (!map_add(&reach->names, key_of_text(name)))
        return;
    for (size_t i = 0; i < reach->folders.count; i++)
        add_file(reach, path_join(&reach->arena, reach->folders.items[i], name));
}

/* It takes `#include`, `#include_next` and `__has_include(` alike. */
static void follow_includes(struct reach *reach, const char *path, struct mapping file)
{
    static const char word[] = "include";
    const char *at = (const char *)file.bytes, *end = at + file.size;
    while ((at = memmem(at, (size_t)(end - at), word, strlen(word)))) {
        for (at += strlen(word); at < end && *at && strchr("_next \t(", *at);)
            at++;
        const char *close = at + 1;
        while (close < end && !strchr("\">\n", *close))
            close++;
        if (close >= end || *close == '\n' || (*at != '"' && *at != '<'))
            continue;
        const char *name = arena_copy(&reach->arena, at + 1, (size_t)(close - at - 1));
        if (*at == '"')
            add_file(reach, path_join(&reach->arena, path_folder(&reach->arena, path), name));
        add_name(reach, name);
    }
}

/* These change only with an upgrade, which is no reason to refuse an export. */
static bool is_installed(const struct reach *reach, const char *path)
{
    bool is = text_starts(path, "/usr/");
    for (size_t i = 0; i < reach->library_folders.count; i++)
        is |= text_starts(path, reach->library_folders.items[i]);
    return is;
}

/* A header that gputune exported beside the source changes with each run, and says so at its top. */
static bool is_exported(struct mapping file)
{
    static const char banner[] = "written by gputune";
    return memmem(file.bytes, MIN(file.size, BANNER_BYTES), banner, strlen(banner)) != NULL;
}

/* Those that are only `suspected` get no fingerprint, since most have nothing to do with the kernel. */
static void read_files(struct reach *reach, size_t first, bool suspected, struct toolchain *toolchain,
                       struct arena *arena)
{
    for (size_t i = first; i < reach->files.count; i++) {
        const char *path = reach->files.items[i];
        struct mapping file;
        if (file_map(path, &file, &(struct error){0}) && !(suspected && is_exported(file))) {
            follow_includes(reach, path, file);
            struct key digest = file_digest(file, 0, file.size);
            struct key named = key_join(key_of_text(path_name(path)), digest);
            reach->key = key_join(reach->key, named);
            if (!is_installed(reach, path) && suspected)
                toolchain->environment_key = key_join(toolchain->environment_key, named);
            else if (!is_installed(reach, path))
                texts_add(&toolchain->outside_headers, arena,
                          fingerprint_new(arena, path, 0, file.size, digest));
        }
        file_unmap(&file);
    }
}

static bool looks_like_source(const char *name)
{
    static const char *const extensions[] = {".h",   ".hh",  ".hpp", ".hxx", ".cuh", ".cu",  ".c",  ".cc",
                                             ".cpp", ".inc", ".inl", ".ipp", ".tpp", ".tcc", ".def"};
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (path_has_extension(name, extensions[i]))
            return true;
    return false;
}

static void add_folder(struct reach *reach, const char *folder)
{
    struct dirent **items = NULL;
    int count = reach->listed > LISTED_LIMIT ? 0 : scandir(folder, &items, NULL, alphasort);
    reach->listed += (size_t)MAX(count, 0);
    for (int i = 0; i < count; i++) {
        const char *path = path_join(&reach->arena, folder, items[i]->d_name);
        if (looks_like_source(path))
            add_file(reach, path);
        else if (items[i]->d_name[0] != '.' && items[i]->d_type != DT_REG)
            add_folder(reach, path);
        free(items[i]);
    }
    free(items);
}

static void give_up(struct toolchain *toolchain, const struct source *source, const char *why,
                    struct arena *arena)
{
    toolchain->key = key_join(key_of_number(clock_ns()), key_of_number((uint64_t)getpid()));
    toolchain->warning = arena_printf(arena, "%s %s, so nothing is cached or reused", source->name, why);
}

static void cover_computed_includes(struct reach *reach, const struct source *source,
                                    struct toolchain *toolchain, struct arena *arena)
{
    size_t first = reach->files.count;
    for (size_t i = 0; i < source->searched.count; i++)
        if (!texts_contain(&reach->library_folders, source->searched.items[i]))
            add_folder(reach, source->searched.items[i]);
    if (reach->listed <= LISTED_LIMIT)
        read_files(reach, first, true, toolchain, arena);
    else
        give_up(toolchain, source,
                arena_printf(arena,
                             "has an #include whose file name is a macro, and its folders hold more "
                             "than %d files",
                             LISTED_LIMIT),
                arena);
}

static void add_search_folders(struct reach *reach, const struct texts *folders, bool are_toolkits)
{
    for (size_t i = 0; i < folders->count; i++) {
        const char *folder = path_absolute(&reach->arena, folders->items[i]);
        texts_add_once(&reach->folders, &reach->arena, folder);
        if (are_toolkits || file_exists(path_join(&reach->arena, folder, TOOLKIT_SIGN)))
            texts_add(&reach->library_folders, &reach->arena, folder);
    }
}

static void cover(struct reach *reach, const struct source *source, const struct texts *files,
                  struct toolchain *toolchain, struct arena *arena)
{
    /* Other headers can be named by a macro too, and these two change with every release of the toolkit's. */
    static const char *const versions[] = {"cuda_runtime_api.h", "cuda/std/__cccl/version.h"};
    for (size_t i = 0; i < files->count; i++)
        add_file(reach, path_absolute(&reach->arena, files->items[i]));
    for (size_t i = 0; i < source->outside.count; i++)
        add_name(reach, source->outside.items[i]);
    for (size_t i = 0; (source->computed_include || source->searched.count) && i < COUNT_OF(versions); i++)
        add_name(reach, versions[i]);
    read_files(reach, 0, false, toolchain, arena);
    if (source->computed_include)
        cover_computed_includes(reach, source, toolchain, arena);
    if (reach->files.count)
        toolchain->key = key_join(toolchain->key, reach->key);
}

bool toolchain_cover(struct toolchain *toolchain, const struct unit *unit, struct arena *arena,
                     struct error *err)
{
    const struct source *source = unit->source;
    struct reach reach = {0};
    struct nvcc_inputs inputs = {0};
    bool is_nvcc = source->compiler == COMPILER_NVCC;
    bool ok = !is_nvcc || nvcc_list_inputs(toolchain, unit, &reach.arena, &inputs, err);
    add_search_folders(&reach, &source->searched, false);
    add_search_folders(&reach, is_nvcc ? &inputs.folders : &toolchain->header_folders, !is_nvcc);
    if (ok)
        cover(&reach, source, &inputs.files, toolchain, arena);
    if (ok && is_nvcc && !inputs.folders.count)
        give_up(toolchain, source, "needs nvcc, which did not say where it looks for headers", arena);
    toolchain->may_miss_changes |= is_nvcc || source->computed_include || source->searched.count;
    map_free(&reach.names);
    map_free(&reach.seen);
    arena_free(&reach.arena);
    return ok;
}
