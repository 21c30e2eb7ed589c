#include "store/import.h"

#include "base/file.h"
#include "cli/command.h"
#include "report/records.h"
#include "store/recordings.h"

#include <inttypes.h>

static const char *const options[] = {"name", "gpu", "db", "json", "help", NULL};

static bool import_recording(struct invocation *invocation, struct store *store, const char *path,
                             struct import_counts *counts, const char **what)
{
    const struct options *given = &invocation->options;
    struct arena arena = {0};
    struct recording recording;
    bool ok = recording_read(path, &arena, &recording, invocation->err);
    if (ok) {
        const char *stem =
            path_stem(&arena, path_has_extension(path, ".gz") ? path_stem(&arena, path) : path);
        if (!given->gpu && !recording.device)
            invocation_note(
                "warning: ",
                arena_printf(&arena, "%s names no GPU, so its own name stands in; --gpu gives one", path));
        if (recording.interrupted)
            invocation_note("warning: ",
                            arena_printf(&arena, "%s stops short; its %zu whole results are used", path,
                                         recording.count));
        recording.kernel = given->name ? given->name : recording.kernel ? recording.kernel : stem;
        recording.device = given->gpu ? given->gpu : recording.device ? recording.device : stem;
        *what = arena_printf(&invocation->arena, ", as %s on %s", recording.kernel, recording.device);
        ok = store_import_recording(store, &recording, path, counts, invocation->err);
    }
    arena_free(&arena);
    return ok;
}

static bool import_file(struct invocation *invocation, struct store *store, const char *path, json_t *files)
{
    const struct options *given = &invocation->options;
    struct import_counts counts = {0};
    const char *what = "";
    bool is_store = file_is_store(path);
    if (is_store && (given->name || given->gpu))
        return error_set(invocation->err, ERROR_INPUT,
                         "%s is a store, which names its own spaces and GPUs; --name and --gpu are for other "
                         "tuners' files",
                         path);
    if (!(is_store ? store_import(store, path, &counts, invocation->err)
                   : import_recording(invocation, store, path, &counts, &what)))
        return false;
    json_array_append_new(files, json_pack("{s:o, s:I, s:I, s:I}", "path", json_text(path), "runs",
                                           (json_int_t)counts.runs, "results", (json_int_t)counts.results,
                                           "studies", (json_int_t)counts.studies));
    const char *news =
        !counts.runs && !counts.results && !counts.studies
            ? "nothing new"
            : arena_printf(&invocation->arena, "%" PRIu64 " run%s and %" PRIu64 " result%s%s%s", counts.runs,
                           plural(counts.runs), counts.results, plural(counts.results),
                           counts.studies ? ", with probes or JIT tables" : "", what);
    if (!given->json)
        style_paragraph(&invocation->style, &invocation->out, "", "",
                        arena_printf(&invocation->arena, "%s: %s", path, news));
    return true;
}

static bool run(struct invocation *invocation)
{
    const struct options *given = &invocation->options;
    for (size_t i = 0; i < given->operands.count; i++)
        if (!file_exists(given->operands.items[i]))
            return error_set(invocation->err, ERROR_INPUT, "cannot read %s: no such file",
                             given->operands.items[i]);
    struct store *store = store_open(given->db, STORE_WRITE, invocation->err);
    json_t *files = json_array();
    bool ok = store != NULL;
    for (size_t i = 0; ok && i < given->operands.count; i++)
        ok = import_file(invocation, store, given->operands.items[i], files);
    if (ok && given->json)
        records_print(json_pack("{s:O}", "files", files), &invocation->out);
    json_decref(files);
    store_close(store);
    return ok;
}

const struct command command_import = {
    .name = "import",
    .operands = "FILE...",
    .summary = "merge other stores, T4 files and Kernel Tuner caches into the store",
    .details = "Adds the runs, results and probes of stores from other machines or shards, and other tuners' "
               "results, which are marked as such. "
               "The files are not changed, and importing one twice changes nothing.\n\n"
               "gputune import gputune.shard-*.db\ngputune import cache.json --name convolution --gpu A100",
    .options = options,
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = run,
};
