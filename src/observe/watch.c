#include "observe/watch.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/key.h"
#include "base/process.h"
#include "base/scratch.h"
#include "core/injection.h"
#include "observe/cache_health.h"

#include <dirent.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum { LOG_LIMIT = 256 << 20 };

static const struct {
    const char *key;
    size_t offset;
} text_records[] = {
    {"CUDA_CACHE_DISABLE", offsetof(struct process_record, disable)},
    {"CUDA_CACHE_PATH", offsetof(struct process_record, path)},
    {"CUDA_CACHE_MAXSIZE", offsetof(struct process_record, max_size)},
    {"CUDA_FORCE_PTX_JIT", offsetof(struct process_record, force_jit)},
    {"HOME", offsetof(struct process_record, home)},
    {"failure", offsetof(struct process_record, failure)},
};

struct gathering {
    struct arena *arena;
    struct observation *observation;
    struct map files;
    const char *failure;
};

void observation_add(struct observation *observation, struct arena *arena, struct finding finding)
{
    for (size_t i = 0; i < observation->finding_count; i++)
        if (text_equal(observation->findings[i].evidence, finding.evidence))
            return;
    *ARENA_PUSH(arena, observation->findings, observation->finding_count) = finding;
}

static void take_record(struct gathering *gathering, struct process_record *process, const char *key,
                        const char *value)
{
    struct observation *observation = gathering->observation;
    for (size_t i = 0; i < COUNT_OF(text_records); i++)
        if (text_equal(key, text_records[i].key))
            *(const char **)((char *)process + text_records[i].offset) = arena_text(gathering->arena, value);
    if (text_equal(key, "file") && map_add(&gathering->files, key_of_text(value)))
        texts_add(&observation->files, gathering->arena, arena_text(gathering->arena, value));
    bool compile = text_equal(key, "compile"), load = text_equal(key, "load"),
         store = text_equal(key, "store");
    process->compiles += compile;
    process->stores += store;
    process->finished |= text_equal(key, "finished");
    observation->cache_hits += load;
    observation->compile_ns += compile ? strtoull(value, NULL, 10) : 0;
    observation->cache_ns += load || store ? strtoull(value, NULL, 10) : 0;
}

static void read_log(struct gathering *gathering, struct buf *log)
{
    struct observation *observation = gathering->observation;
    struct process_record process = {0};
    for (char *at = log->data, *next = NULL; at && at < log->data + log->size; at = next) {
        next = at + strlen(at) + 1;
        const char *key = strsep(&at, "=");
        take_record(gathering, &process, key, at ? at : "");
    }
    observation->processes++;
    observation->compiles += process.compiles;
    observation->cache_stores += process.stores;
    gathering->failure = process.failure ? process.failure : gathering->failure;
    cache_health_check(&process, gathering->arena, observation);
    if (!process.finished)
        observation_add(observation, gathering->arena,
                        (struct finding){"incomplete",
                                         "a process was killed, skipped its exit handlers or is still "
                                         "running, so its last JIT work may be missing",
                                         "let it exit normally for exact counts"});
}

static bool gather(const char *folder, struct arena *arena, struct observation *observation,
                   struct error *err)
{
    struct gathering gathering = {.arena = arena, .observation = observation};
    DIR *logs = opendir(folder);
    bool ok = logs || error_errno(err, "cannot read %s", folder);
    for (const struct dirent *item; logs && ok && (item = readdir(logs));) {
        struct buf log = {0};
        if (path_has_extension(item->d_name, INJECTION_LOG_EXTENSION) &&
            (ok = file_read(path_join(arena, folder, item->d_name), LOG_LIMIT, &log, err)))
            read_log(&gathering, &log);
        buf_free(&log);
    }
    if (logs)
        closedir(logs);
    map_free(&gathering.files);
    if (!gathering.failure)
        return ok;
    error_write(err, ERROR_MACHINE, "the program ran, and could not be watched: %s", gathering.failure);
    return error_hint(err, "CUPTI must suit the driver, and cannot share a process with another profiler; "
                           "GPUTUNE_CUPTI names one to use");
}

static const char *find_library(struct arena *arena, struct error *err)
{
    const char *folder = path_folder(arena, path_absolute(arena, "/proc/self/exe")),
               *path = path_join(arena, folder, INJECTION_LIBRARY);
    if (file_exists(path))
        return path;
    if (file_exists(path_of_installed(arena, INJECTION_LIBRARY)))
        return path_of_installed(arena, INJECTION_LIBRARY);
    error_write(err, ERROR_MACHINE, "%s is missing", path);
    error_write_hint(err, "make builds it beside gputune; copy the two together");
    return NULL;
}

bool watch_program(const struct texts *command, const char *cupti, bool cold, struct arena *arena,
                   struct observation *observation, struct error *err)
{
    const char *library = find_library(arena, err);
    struct scratch folder = {0};
    if (!library || !scratch_open(&folder, arena, err))
        return false;
    struct texts environment = {0};
    texts_add(&environment, arena, arena_printf(arena, "CUDA_INJECTION64_PATH=%s", library));
    texts_add(&environment, arena, arena_printf(arena, INJECTION_FOLDER "=%s", folder.path));
    texts_add(&environment, arena, arena_printf(arena, INJECTION_CUPTI "=%s", cupti));
    if (cold)
        texts_add(&environment, arena, arena_printf(arena, "CUDA_CACHE_PATH=%s/cache", folder.path));
    *observation = (struct observation){.cold = cold};
    uint64_t start = clock_ns();
    bool ok = program_run(command, &environment, NULL, &observation->exit_status, err);
    observation->wall_ns = clock_ns() - start;
    ok = ok && gather(folder.path, arena, observation, err);
    scratch_close(&folder);
    return ok;
}
