#include "cuda/locate.h"

#include "base/file.h"
#include "base/process.h"

#include <glob.h>
#include <stdlib.h>

static const char *const toolkit_folders[] = {"lib64", "lib", "targets/*/lib", "extras/CUPTI/lib64", "."};
static const char *const pip_folders[] = {"lib/python3*/*-packages/nvidia/cu13/lib",
                                          "lib/python3*/*-packages/nvidia/cuda_*/lib"};
/* From the helper's folder, where that is inside gputune's own wheel. */
static const char *const wheel_folders[] = {"../../nvidia/cu13/lib", "../../nvidia/cuda_*/lib"};
/* From the library's folder: a toolkit, conda, pip's NVRTC 12, and a distribution's package. */
static const char *const header_folders[] = {"../include",
                                             "../targets/*/include",
                                             "../../cuda_runtime/include",
                                             "../../cuda_cccl/include",
                                             "../../cuda_nvcc/include",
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
        texts_add_once(found, arena, path);
    }
    globfree(&matches);
}

struct hunt {
    struct arena *arena;
    struct texts names, found;
};

static void search(struct hunt *hunt, const char *root, const char *const *folders, size_t count)
{
    struct arena *arena = hunt->arena;
    for (size_t name = 0; root && *root && name < hunt->names.count; name++)
        for (size_t i = 0; i < count; i++)
            add_matches(&hunt->found, arena,
                        arena_printf(arena, "%s/%s/%s", escape_pattern(arena, root), folders[i],
                                     hunt->names.items[name]));
}

/* The prefix that a program on PATH is installed under, or null. */
static const char *prefix_of(struct arena *arena, const char *program)
{
    const char *path = program_find(arena, program);
    return path ? path_folder(arena, path_folder(arena, path)) : NULL;
}

static struct texts candidates(const struct context *context, struct arena *arena, struct texts names,
                               const char *variable)
{
    struct hunt hunt = {.arena = arena, .names = names};
    const char *override = getenv(variable), *home = getenv("HOME");
    if (override && *override) {
        search(&hunt, override, toolkit_folders, COUNT_OF(toolkit_folders));
        if (!hunt.found.count)
            texts_add(&hunt.found, arena, override);
        return hunt.found;
    }
    const char *const chosen[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), getenv("CONDA_PREFIX"),
                                  prefix_of(arena, "nvcc")};
    for (size_t i = 0; i < COUNT_OF(chosen); i++)
        search(&hunt, chosen[i], toolkit_folders, COUNT_OF(toolkit_folders));
    for (size_t i = 0; i < names.count; i++)
        texts_add(&hunt.found, arena, names.items[i]);
    search(&hunt, "/usr/local",
           (const char *const[]){"cuda/lib64", "cuda-*/lib64", "cuda*/extras/CUPTI/lib64"}, 3);
    search(&hunt, context_installed_path(context, "cuda", arena), toolkit_folders, COUNT_OF(toolkit_folders));
    search(&hunt, context->helper_folder, wheel_folders, COUNT_OF(wheel_folders));
    search(&hunt, BUILD_TOOLKIT, toolkit_folders, COUNT_OF(toolkit_folders));
    const char *const pythons[] = {getenv("VIRTUAL_ENV"), getenv("CONDA_PREFIX"), prefix_of(arena, "python3"),
                                   home ? path_join(arena, home, ".local") : NULL, "/usr/local"};
    for (size_t i = 0; i < COUNT_OF(pythons); i++)
        search(&hunt, pythons[i], pip_folders, COUNT_OF(pip_folders));
    return hunt.found;
}

struct texts nvrtc_candidates(const struct context *context, struct arena *arena)
{
    return candidates(context, arena, (struct texts){(const char *[]){"libnvrtc.so.13", "libnvrtc.so.12"}, 2},
                      "GPUTUNE_NVRTC");
}

struct texts cupti_candidates(const struct context *context, struct arena *arena, bool driver_runs_13)
{
    const char *names[] = {"libcupti.so.13", "libcupti.so.12"};
    return candidates(context, arena, (struct texts){names + !driver_runs_13, 1U + driver_runs_13},
                      "GPUTUNE_CUPTI");
}

struct texts nvrtc_header_folders(struct arena *arena, const char *library)
{
    struct texts places = {0}, folders = {0};
    const char *root = escape_pattern(arena, path_folder(arena, library));
    for (size_t i = 0; i < COUNT_OF(header_folders); i++)
        add_matches(&places, arena, arena_printf(arena, "%s/%s", root, header_folders[i]));
    for (size_t i = 0; i < places.count; i++) {
        const char *folder = places.items[i], *cccl = path_join(arena, folder, "cccl");
        bool has_runtime = file_exists(path_join(arena, folder, "cuda_fp16.h"));
        if (has_runtime || file_exists(path_join(arena, folder, "cub")) ||
            file_exists(path_join(arena, folder, "crt")))
            texts_add(&folders, arena, folder);
        if (has_runtime && file_exists(cccl))
            texts_add(&folders, arena, cccl);
    }
    return folders;
}

const char *device_runtime_path(struct arena *arena, const char *library)
{
    static const char *const folders[] = {".", "../../cuda_runtime/lib", "../targets/*/lib"};
    struct texts found = {0};
    const char *root = escape_pattern(arena, path_folder(arena, library));
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        add_matches(&found, arena, arena_printf(arena, "%s/%s/libcudadevrt.a", root, folders[i]));
    return found.count ? found.items[0] : path_join(arena, path_folder(arena, library), "libcudadevrt.a");
}
