/* Where installations keep NVRTC and its headers. */
#include "base/file.h"
#include "base/process.h"
#include "cuda/nvrtc.h"

#include <glob.h>
#include <stdlib.h>

static const char *const library_names[] = {"libnvrtc.so.13", "libnvrtc.so.12"};
static const char *const toolkit_folders[] = {"lib64", "lib", "targets/*/lib", "."};
static const char *const pip_folders[] = {"lib/python3*/*-packages/nvidia/cu13/lib",
                                          "lib/python3*/*-packages/nvidia/cuda_nvrtc/lib"};
/* From the library's folder: a toolkit, conda, pip's NVRTC 12, and a distribution's package. */
static const char *const header_folders[] = {"../include", "../targets/*/include",
                                             "../../cuda_runtime/include", "../../cuda_cccl/include",
                                             "../../include"};

static const char *escape_pattern(struct arena *arena, const char *path)
{
    struct buf out = {0};
    for (; *path; path++)
        buf_printf(&out, *path == '*' || *path == '?' || *path == '[' || *path == '\\' ? "\\%c" : "%c",
                   *path);
    return buf_finish(&out, arena);
}

static void add_matches(struct texts *found, struct arena *arena, const char *pattern)
{
    glob_t matches = {0};
    glob(pattern, 0, NULL, &matches);
    for (size_t i = matches.gl_pathc; i-- > 0;) {
        const char *path = path_absolute(arena, matches.gl_pathv[i]);
        if (!texts_contain(found, path))
            texts_add(found, arena, path);
    }
    globfree(&matches);
}

static void search(struct texts *found, struct arena *arena, const char *root, const char *const *folders,
                   size_t count)
{
    for (size_t name = 0; root && *root && name < COUNT_OF(library_names); name++)
        for (size_t i = 0; i < count; i++)
            add_matches(found, arena,
                        arena_printf(arena, "%s/%s/%s", escape_pattern(arena, root), folders[i],
                                     library_names[name]));
}

/* The prefix that a program on PATH is installed under, or null. */
static const char *prefix_of(struct arena *arena, const char *program)
{
    const char *path = program_find(arena, program);
    return path ? path_folder(arena, path_folder(arena, path)) : NULL;
}

struct texts nvrtc_candidates(struct arena *arena)
{
    struct texts found = {0};
    const char *override = getenv("GPUTUNE_NVRTC"), *home = getenv("HOME");
    if (override && *override) {
        search(&found, arena, override, toolkit_folders, COUNT_OF(toolkit_folders));
        if (!found.count)
            texts_add(&found, arena, override);
        return found;
    }
    const char *const chosen[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), getenv("CONDA_PREFIX"),
                                  prefix_of(arena, "nvcc")};
    for (size_t i = 0; i < COUNT_OF(chosen); i++)
        search(&found, arena, chosen[i], toolkit_folders, COUNT_OF(toolkit_folders));
    for (size_t i = 0; i < COUNT_OF(library_names); i++)
        texts_add(&found, arena, library_names[i]);
    search(&found, arena, "/usr/local", (const char *const[]){"cuda/lib64", "cuda-*/lib64"}, 2);
    search(&found, arena, BUILD_TOOLKIT, toolkit_folders, COUNT_OF(toolkit_folders));
    const char *const pythons[] = {getenv("VIRTUAL_ENV"), getenv("CONDA_PREFIX"), prefix_of(arena, "python3"),
                                   home ? path_join(arena, home, ".local") : NULL, "/usr/local"};
    for (size_t i = 0; i < COUNT_OF(pythons); i++)
        search(&found, arena, pythons[i], pip_folders, COUNT_OF(pip_folders));
    return found;
}

struct texts nvrtc_header_folders(struct arena *arena, const char *library)
{
    struct texts candidates = {0}, folders = {0};
    const char *root = escape_pattern(arena, path_folder(arena, library));
    for (size_t i = 0; i < COUNT_OF(header_folders); i++)
        add_matches(&candidates, arena, arena_printf(arena, "%s/%s", root, header_folders[i]));
    for (size_t i = 0; i < candidates.count; i++) {
        const char *folder = candidates.items[i], *cccl = path_join(arena, folder, "cccl");
        bool has_runtime = file_exists(path_join(arena, folder, "cuda_fp16.h"));
        if (has_runtime || file_exists(path_join(arena, folder, "cub")))
            texts_add(&folders, arena, folder);
        if (has_runtime && file_exists(cccl))
            texts_add(&folders, arena, cccl);
    }
    return folders;
}
