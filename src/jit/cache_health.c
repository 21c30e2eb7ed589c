#include "jit/cache_health.h"

#include "base/file.h"

#include <fts.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    DEFAULT_CACHE_BYTES = 1 << 30,
    EMPTY_CACHE_BYTES = 256, /* a smaller cache holds only its index */
};

static const struct {
    uint32_t magic;
    const char *name;
} network_file_systems[] = {
    {0x6969, "NFS"},      {0xFF534D42, "CIFS"},   {0xFE534D42, "SMB"},    {0x0BD00BD0, "Lustre"},
    {0x47504653, "GPFS"}, {0x00C36400, "CephFS"}, {0x19830326, "BeeGFS"}, {0x5346414F, "AFS"},
};

static const char use_local_disk[] =
    "set CUDA_CACHE_PATH to a folder on a local disk that is kept between runs";

static bool is_on(const char *value)
{
    return value && strtol(value, NULL, 10) != 0;
}

static const char *nearest_existing(struct arena *arena, const char *path)
{
    while (!file_exists(path) && !text_equal(path, path_folder(arena, path)))
        path = path_folder(arena, path);
    return path;
}

/* Of the files in it, at any depth. Links are not followed. */
static uint64_t folder_bytes(const char *folder, struct arena *arena)
{
    char *const roots[] = {arena_text(arena, folder), NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!walk)
        return 0;
    uint64_t bytes = 0;
    for (const FTSENT *entry = fts_read(walk); entry; entry = fts_read(walk))
        if (entry->fts_info == FTS_F)
            bytes += (uint64_t)entry->fts_statp->st_size;
    fts_close(walk);
    return bytes;
}

/* A cache over 90% full is evicting code. One that did not store what was compiled is blamed on its size only
 * if the user set that size. */
static void check_size(const struct process_record *process, const char *folder, struct arena *arena,
                       struct observation *observation)
{
    if (!process->compiles)
        return;
    uint64_t limit = process->max_size ? strtoull(process->max_size, NULL, 10) : DEFAULT_CACHE_BYTES;
    uint64_t used = folder_bytes(folder, arena);
    bool is_full = used > limit - limit / 10;
    bool dropped_code = process->stores < process->compiles || used < EMPTY_CACHE_BYTES;
    if (!is_full && !(dropped_code && process->max_size))
        return;
    const char *evidence =
        arena_printf(arena, "the JIT cache in %s is capped at %s, and %s", folder, format_bytes(limit).text,
                     is_full ? "is full" : "did not keep all that was compiled");
    observation_add(observation, arena,
                    (struct finding){"cache_too_small", evidence,
                                     "export CUDA_CACHE_MAXSIZE=4294967296, its largest size"});
}

static void check_file_system(const struct statfs *system, const char *folder, struct arena *arena,
                              struct observation *observation)
{
    for (size_t i = 0; i < COUNT_OF(network_file_systems); i++) {
        if ((uint32_t)system->f_type != network_file_systems[i].magic)
            continue;
        const char *evidence =
            arena_printf(arena, "the JIT cache, %s, is on %s, where its locks and small files are slow",
                         folder, network_file_systems[i].name);
        observation_add(observation, arena, (struct finding){"cache_on_network", evidence, use_local_disk});
    }
}

static void check_folder(const struct process_record *process, const char *folder, struct arena *arena,
                         struct observation *observation)
{
    const char *existing = nearest_existing(arena, folder);
    struct statfs system;
    struct stat status;
    if (statfs(existing, &system) != 0 || stat(existing, &status) != 0)
        return;
    check_file_system(&system, folder, arena, observation);

    bool is_writable = S_ISDIR(status.st_mode) && access(existing, W_OK | X_OK) == 0;
    bool has_room = system.f_bavail > 0;
    /* The driver creates the folder as soon as it has compiled something. */
    bool creation_failed = process->compiles && !file_exists(folder);
    if (is_writable && has_room && !creation_failed) {
        check_size(process, folder, arena, observation);
        return;
    }
    const char *evidence =
        arena_printf(arena, "the JIT cache, %s, cannot be written, so every start compiles again", folder);
    observation_add(observation, arena, (struct finding){"cache_unwritable", evidence, use_local_disk});
}

void cache_health_check(const struct process_record *process, struct arena *arena,
                        struct observation *observation)
{
    static const struct finding forced = {
        "force_ptx_jit",
        "CUDA_FORCE_PTX_JIT is set, so the driver ignores all machine code and compiles PTX",
        "unset CUDA_FORCE_PTX_JIT",
    };
    static const struct finding disabled = {
        "cache_disabled",
        "CUDA_CACHE_DISABLE is set, so any PTX is compiled again at every start",
        "unset CUDA_CACHE_DISABLE",
    };
    static const struct finding no_folder = {
        "cache_unwritable",
        "neither HOME nor CUDA_CACHE_PATH is set, so the driver has no folder for its JIT cache",
        use_local_disk,
    };
    if (is_on(process->force_jit))
        observation_add(observation, arena, forced);
    if (is_on(process->force_any_jit))
        observation_add(
            observation, arena,
            (struct finding){forced.id,
                             "CUDA_FORCE_JIT is set, so the driver ignores every cubin and compiles the PTX",
                             "unset CUDA_FORCE_JIT"});
    if (is_on(process->disable))
        observation_add(observation, arena, disabled);
    else if (process->path)
        check_folder(process, process->path, arena, observation);
    else if (process->home)
        check_folder(process, path_join(arena, process->home, ".nv/ComputeCache"), arena, observation);
    else
        observation_add(observation, arena, no_folder);
}
