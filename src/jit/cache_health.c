#include "jit/cache_health.h"

#include "base/file.h"

#include <ftw.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { DEFAULT_CACHE_BYTES = 1 << 30 };

static const struct {
    uint32_t magic;
    const char *name;
} network_file_systems[] = {
    {0x6969, "NFS"},      {0xFF534D42, "CIFS"},   {0xFE534D42, "SMB"},    {0x0BD00BD0, "Lustre"},
    {0x47504653, "GPFS"}, {0x00C36400, "CephFS"}, {0x19830326, "BeeGFS"}, {0x5346414F, "AFS"},
};

static const char local_cache[] =
    "export CUDA_CACHE_PATH to a folder on a local disk that lasts between runs";

static uint64_t bytes_seen; /* nftw passes no context */

static int add_size(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)path, (void)position;
    bytes_seen += kind == FTW_F ? (uint64_t)status->st_size : 0;
    return 0;
}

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

static void check_size(const struct process_record *process, const char *folder, struct arena *arena,
                       struct observation *observation)
{
    uint64_t limit = process->max_size ? strtoull(process->max_size, NULL, 10) : DEFAULT_CACHE_BYTES;
    bytes_seen = 0;
    if (process->compiles)
        nftw(folder, add_size, 16, FTW_PHYS);
    /* A cache that is nearly full is evicting, and one that holds little but its index took nothing. */
    bool full = bytes_seen > limit - limit / 10,
         unkept = process->stores < process->compiles || bytes_seen < 256;
    if (process->compiles && (full || (unkept && process->max_size)))
        observation_add(observation, arena,
                        (struct finding){
                            "cache_too_small",
                            arena_printf(arena, "the JIT cache in %s is capped at %s, and %s", folder,
                                         format_bytes(limit).text,
                                         full ? "is full" : "did not keep all that was compiled"),
                            "export CUDA_CACHE_MAXSIZE=4294967296, its largest size",
                        });
}

static void check_folder(const struct process_record *process, const char *folder, struct arena *arena,
                         struct observation *observation)
{
    const char *existing = nearest_existing(arena, folder);
    struct statfs system;
    struct stat status;
    if (statfs(existing, &system) != 0 || stat(existing, &status) != 0)
        return;
    for (size_t i = 0; i < COUNT_OF(network_file_systems); i++)
        if ((uint32_t)system.f_type == network_file_systems[i].magic)
            observation_add(
                observation, arena,
                (struct finding){
                    "cache_on_network",
                    arena_printf(arena,
                                 "the JIT cache, %s, is on %s, where its locks and small files are slow",
                                 folder, network_file_systems[i].name),
                    local_cache,
                });
    /* The driver makes the folder when it has something to keep. */
    bool unmade = process->compiles && !file_exists(folder);
    if (unmade || !S_ISDIR(status.st_mode) || access(existing, W_OK | X_OK) != 0 || !system.f_bavail)
        observation_add(
            observation, arena,
            (struct finding){
                "cache_unwritable",
                arena_printf(arena, "the JIT cache, %s, cannot be written, so every start compiles again",
                             folder),
                local_cache});
    else
        check_size(process, folder, arena, observation);
}

void cache_health_check(const struct process_record *process, struct arena *arena,
                        struct observation *observation)
{
    if (is_on(process->force_jit))
        observation_add(
            observation, arena,
            (struct finding){
                "force_ptx_jit",
                "CUDA_FORCE_PTX_JIT is set, so the driver ignores all machine code and compiles PTX",
                "unset CUDA_FORCE_PTX_JIT"});
    if (is_on(process->disable))
        observation_add(
            observation, arena,
            (struct finding){"cache_disabled",
                             "CUDA_CACHE_DISABLE is set, so whatever is compiled is compiled at every start",
                             "unset CUDA_CACHE_DISABLE"});
    else if (process->path || process->home)
        check_folder(process,
                     process->path ? process->path : path_join(arena, process->home, ".nv/ComputeCache"),
                     arena, observation);
    else
        observation_add(
            observation, arena,
            (struct finding){"cache_unwritable",
                             "neither HOME nor CUDA_CACHE_PATH is set, so the JIT cache has nowhere to live",
                             local_cache});
}
