#include "compile/reach.h"

#include "base/clock.h"
#include "base/fingerprint.h"
#include "compile/nvcc.h"
#include "source/library_headers.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

struct reach {
    struct arena arena;
    struct texts folders, library_folders;
    struct map names, seen;
    struct texts files; /* to read, in turn */
    bool has_unknown_include;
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
static void follow_includes(struct reach *reach, const char *path, struct mapping file, bool is_users)
{
    static const char word[] = "include";
    const char *at = (const char *)file.bytes, *end = at + file.size;
    while ((at = memmem(at, (size_t)(end - at), word, strlen(word)))) {
        bool is_directive = at > (const char *)file.bytes && at[-1] == '#';
        for (at += strlen(word); at < end && *at && strchr("_next \t(", *at);)
            at++;
        reach->has_unknown_include |= is_users && is_directive && at < end && isupper((unsigned char)*at);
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

static void read_files(struct reach *reach, struct toolchain *toolchain, struct arena *arena)
{
    for (size_t i = 0; i < reach->files.count; i++) {
        const char *path = reach->files.items[i];
        struct mapping file;
        if (file_map(path, &file, &(struct error){0})) {
            follow_includes(reach, path, file, !is_installed(reach, path) && !header_is_nvidias(file));
            struct key digest = file_digest(file, 0, file.size);
            reach->key = key_join(reach->key, key_join(key_of_text(path_name(path)), digest));
            if (!is_installed(reach, path))
                texts_add(&toolchain->outside_headers, arena,
                          fingerprint_new(arena, path, 0, file.size, digest));
        }
        file_unmap(&file);
    }
}

void toolchain_forgo_reuse(struct toolchain *toolchain, const char *name, const char *why,
                           struct arena *arena)
{
    toolchain->key = key_join(key_of_number(clock_ns()), key_of_number((uint64_t)getpid()));
    toolchain->warning = arena_printf(arena, "%s %s, so nothing is cached or reused", name, why);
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
    read_files(reach, toolchain, arena);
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
        toolchain_forgo_reuse(toolchain, source->name,
                              "needs nvcc, which did not say where it looks for headers", arena);
    if (source->has_unknown_include || (reach.has_unknown_include && !is_nvcc))
        toolchain_forgo_reuse(toolchain, source->name,
                              "has an #include whose file gputune cannot tell from its macro", arena);
    toolchain->may_miss_changes |= is_nvcc || source->computed_include || source->searched.count;
    map_free(&reach.names);
    map_free(&reach.seen);
    arena_free(&reach.arena);
    return ok;
}
