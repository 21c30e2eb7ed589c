#include "inject/injection.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "base/scratch.h"
#include "inject/protocol.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

enum { LOG_LIMIT = 256 << 20 };

static const char *find_library(const struct context *context, struct arena *arena, struct error *err)
{
    const char *built = path_join(arena, context->helper_folder, INJECTION_LIBRARY);
    const char *installed = context_installed_path(context, INJECTION_LIBRARY, arena);
    if (file_exists(built))
        return built;
    if (file_exists(installed))
        return installed;
    error_write(err, ERROR_MACHINE, "%s is missing", built);
    error_write_hint(err, "make builds it beside gputune; copy the two together");
    return NULL;
}

static void read_log(struct buf *log, struct log_reader reader, struct error *failure)
{
    for (char *at = log->data, *next = NULL; at && at < log->data + log->size; at = next) {
        next = at + strlen(at) + 1;
        const char *key = strsep(&at, "=");
        if (text_equal(key, "failure"))
            error_write(failure, ERROR_MACHINE, "the program ran, and could not be watched: %s",
                        at ? at : "");
        reader.take(reader.context, key, at ? at : "");
    }
    reader.end_process(reader.context);
}

static bool gather(const char *folder, struct log_reader reader, struct arena *arena, struct error *err)
{
    struct error failure = {0};
    DIR *logs = opendir(folder);
    bool ok = logs || error_errno(err, "cannot read %s", folder);
    for (const struct dirent *item; logs && ok && (item = readdir(logs));) {
        struct buf log = {0};
        if (path_has_extension(item->d_name, INJECTION_LOG_EXTENSION) &&
            (ok = file_read(path_join(arena, folder, item->d_name), LOG_LIMIT, &log, err)))
            read_log(&log, reader, &failure);
        buf_free(&log);
    }
    if (logs)
        closedir(logs);
    if (!failure.kind)
        return ok;
    *err = failure;
    if (strstr(err->message, "MULTIPLE_SUBSCRIBERS"))
        return error_hint(err,
                          "CUPTI cannot share a process with another profiler: run the program without it");
    return error_hint(err,
                      "CUPTI must be of the driver's CUDA version or older; GPUTUNE_CUPTI names one to use");
}

bool injection_run(struct injection *injection, struct log_reader reader, struct arena *arena,
                   struct error *err)
{
    const char *library = find_library(injection->context, arena, err);
    struct scratch folder = {0};
    if (!library || !scratch_open(&folder, arena, err))
        return false;
    struct texts *environment = &injection->environment;
    texts_add(environment, arena, arena_printf(arena, "CUDA_INJECTION64_PATH=%s", library));
    texts_add(environment, arena, arena_printf(arena, INJECTION_FOLDER "=%s", folder.path));
    texts_add(environment, arena, arena_printf(arena, INJECTION_CUPTI "=%s", injection->cupti));
    const char *auditors = getenv("LD_AUDIT");
    if (injection->times_nvrtc && !strchr(library, ':'))
        texts_add(
            environment, arena,
            arena_printf(arena, "LD_AUDIT=%s%s%s", library, auditors ? ":" : "", auditors ? auditors : ""));
    if (injection->cold)
        texts_add(environment, arena, arena_printf(arena, "CUDA_CACHE_PATH=%s/cache", folder.path));
    uint64_t start = clock_ns();
    bool ok = program_run(injection->command, environment, NULL, &injection->exit_status, err);
    injection->wall_ns = clock_ns() - start;
    ok = ok && gather(folder.path, reader, arena, err);
    scratch_close(&folder);
    return ok;
}
