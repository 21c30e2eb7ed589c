#include "inject/injection.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "base/scratch.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

enum { LOG_LIMIT = 256 << 20 };

const char *injection_find_library(const struct context *context, const char *name, struct arena *arena,
                                   struct error *err)
{
    const char *built = path_join(arena, context->helper_folder, name);
    const char *installed = context_installed_path(context, name, arena);
    if (file_exists(built))
        return built;
    if (file_exists(installed))
        return installed;
    error_write(err, ERROR_MACHINE, "%s is missing", built);
    error_write_hint(err, "make builds it beside gputune; copy the two together");
    return NULL;
}

static void read_log(struct buf *log, const struct injection *injection, struct error *failure)
{
    for (char *at = log->data, *next = NULL; at && at < log->data + log->size; at = next) {
        next = at + strlen(at) + 1;
        const char *key = strsep(&at, "=");
        if (text_equal(key, "failure"))
            error_write(failure, ERROR_MACHINE, "the program ran, and could not be watched: %s",
                        at ? at : "");
        for (size_t i = 0; i < injection->reader_count; i++)
            injection->readers[i].take(injection->readers[i].context, key, at ? at : "");
    }
    for (size_t i = 0; i < injection->reader_count; i++)
        if (injection->readers[i].end_process)
            injection->readers[i].end_process(injection->readers[i].context);
}

static int is_log(const struct dirent *item)
{
    return path_has_extension(item->d_name, INJECTION_LOG_EXTENSION);
}

bool injection_gather(const struct injection *injection, const char *folder, struct arena *arena,
                      struct error *err)
{
    struct error failure = {0};
    struct dirent **logs = NULL;
    int count = scandir(folder, &logs, is_log, versionsort);
    bool ok = count >= 0 || error_errno(err, "cannot read %s", folder);
    for (int i = 0; i < count; i++) {
        struct buf log = {0};
        ok = ok && file_read(path_join(arena, folder, logs[i]->d_name), LOG_LIMIT, &log, err);
        if (ok)
            read_log(&log, injection, &failure);
        buf_free(&log);
        free(logs[i]);
    }
    free(logs);
    if (!failure.kind)
        return ok;
    *err = failure;
    if (strstr(err->message, "MULTIPLE_SUBSCRIBERS"))
        return error_hint(err,
                          "CUPTI cannot share a process with another profiler: run the program without it");
    return error_hint(err,
                      "CUPTI must be of the driver's CUDA version or older; GPUTUNE_CUPTI names one to use");
}

static bool run_command(struct injection *injection, struct error *err)
{
    if (injection->streams == STREAMS_OUTPUT_ASIDE)
        return program_run_aside(injection->command, &injection->environment, &injection->exit_status, err);
    struct buf discarded = {0};
    bool ok =
        program_run(injection->command, &injection->environment,
                    injection->streams == STREAMS_NONE ? &discarded : NULL, &injection->exit_status, err);
    buf_free(&discarded);
    return ok;
}

void injection_add_reader(struct injection *injection, struct log_reader reader)
{
    injection->readers[injection->reader_count++] = reader;
}

bool injection_prepare(struct injection *injection, const char *folder, struct arena *arena,
                       struct error *err)
{
    const char *library = injection_find_library(injection->context, INJECTION_LIBRARY, arena, err);
    if (!library)
        return false;
    struct texts *environment = &injection->environment;
    texts_add(environment, arena, arena_printf(arena, "CUDA_INJECTION64_PATH=%s", library));
    texts_add(environment, arena, arena_printf(arena, INJECTION_FOLDER "=%s", folder));
    texts_add(environment, arena, arena_printf(arena, INJECTION_CUPTI "=%s", injection->cupti));
    texts_add(environment, arena, arena_printf(arena, INJECTION_WATCH "=%u", injection->watched));
    const char *auditors = getenv("LD_AUDIT");
    if (injection->watched & WATCH_JIT && !strchr(library, ':'))
        texts_add(
            environment, arena,
            arena_printf(arena, "LD_AUDIT=%s%s%s", library, auditors ? ":" : "", auditors ? auditors : ""));
    if (injection->cold)
        texts_add(environment, arena, arena_printf(arena, "CUDA_CACHE_PATH=%s/cache", folder));
    return true;
}

bool injection_run(struct injection *injection, struct arena *arena, struct error *err)
{
    struct scratch folder = {0};
    bool ok = scratch_open(&folder, arena, err) && injection_prepare(injection, folder.path, arena, err);
    uint64_t start = clock_ns();
    ok = ok && run_command(injection, err);
    injection->wall_ns = clock_ns() - start;
    ok = ok && injection_gather(injection, folder.path, arena, err);
    scratch_close(&folder);
    return ok;
}

uint64_t record_number(const char **rest)
{
    char *end = NULL;
    uint64_t number = strtoull(*rest, &end, 10);
    *rest = end + (*end == ' ');
    return number;
}

const char *record_word(const char **rest, struct arena *arena)
{
    const char *word = arena_copy(arena, *rest, strcspn(*rest, " "));
    *rest += strlen(word);
    *rest += **rest == ' ';
    return word;
}
