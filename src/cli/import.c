#include "store/import.h"

#include "base/file.h"
#include "cli/command.h"
#include "expr/expr.h"
#include "formats/recordings.h"
#include "report/records.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

struct import_options {
    struct texts sets;
    const char *name, *gpu, *db;
    bool json;
};

#define MEMBER(member) OPTION_MEMBER(struct import_options, member)

static const struct option_row rows[] = {
    {FLAG_NAME, MEMBER(name)},
    {FLAG_GPU, MEMBER(gpu), .help = "the GPU that measured another tuner's results"},
    {FLAG_SET, MEMBER(sets),
     .help = "a problem size at which another tuner's results were measured; repeatable"},
    {FLAG_DB, MEMBER(db)},
    {FLAG_JSON, MEMBER(json)},
    {.flag = FLAG_HELP},
};

/* --set gives the problem, in place of what the file says. */
static bool set_problem(const struct texts *sets, struct recording *recording, struct arena *arena,
                        struct error *err)
{
    uint64_t cost = 0;
    struct scope scope = {.arena = arena, .cost = &cost};
    if (sets->count > RECORDED_PARAMETER_LIMIT)
        return error_set(err, ERROR_INPUT, "more sizes than the limit of %d", RECORDED_PARAMETER_LIMIT);
    recording->problem_names = (struct texts){0};
    recording->problem = arena_new(arena, sets->count, sizeof *recording->problem);
    for (size_t i = 0; i < sets->count; i++) {
        const char *set = sets->items[i], *text = strchr(set, '='),
                   *name = text_trim(arena, set, strcspn(set, "="));
        if (!text || !text_is_name(name) || texts_contain(&recording->problem_names, name))
            return error_set(err, ERROR_INPUT, "--set %s: expected NAME=VALUE, once for each name", set);
        texts_add(&recording->problem_names, arena, name);
        struct value *value = &recording->problem[i];
        *value = value_word(text + 1);
        const struct expr *expr = text_is_name(text + 1) ? NULL : expr_parse(&scope, text + 1, "--set", err);
        if (!text_is_name(text + 1) && !(expr && expr_evaluate(expr, &(struct bindings){0}, value, err)))
            return false;
        if (value->kind == VALUE_REAL && value->real == floor(value->real) && fabs(value->real) < 0x1p53)
            *value = value_integer((int64_t)value->real);
        if (value->kind != VALUE_WORD && !value_is_number(*value))
            return error_set(err, ERROR_INPUT, "--set %s: one number or word is needed", set);
    }
    return true;
}

static const char *first_given(const char *typed, const char *in_file, const char *fallback)
{
    if (typed)
        return typed;
    return in_file ? in_file : fallback;
}

static bool import_recording(struct invocation *invocation, const struct import_options *options,
                             struct store *store, const char *path, struct import_counts *counts,
                             const char **what)
{
    struct arena arena = {0};
    struct recording recording;
    bool ok = recording_read(path, &arena, &recording, invocation->err) &&
              (!options->sets.count || set_problem(&options->sets, &recording, &arena, invocation->err));
    if (ok) {
        const char *stem =
            path_stem(&arena, path_has_extension(path, ".gz") ? path_stem(&arena, path) : path);
        if (!options->gpu && !recording.device)
            invocation_note(
                "warning: ",
                arena_printf(&arena, "%s names no GPU, so the file's name is used; --gpu gives one", path));
        if (recording.interrupted)
            invocation_note("warning: ",
                            arena_printf(&arena, "%s stops short; its %zu whole results are used", path,
                                         recording.count));
        if (recording.ends_in_best_time)
            invocation_note("warning: ", arena_printf(&arena,
                                                      "%s ends inside a line, with its fastest time. If the "
                                                      "file was cut short, so was that time",
                                                      path));
        recording.kernel = first_given(options->name, recording.kernel, stem);
        recording.device = first_given(options->gpu, recording.device, stem);
        *what = arena_printf(&invocation->arena, ", as %s on %s", recording.kernel, recording.device);
        ok = store_import_recording(store, &recording, path, counts, invocation->err);
    }
    arena_free(&arena);
    return ok;
}

static const char *describe_news(const struct import_counts *counts, const char *what, struct arena *arena)
{
    if (!counts->runs && !counts->results && !counts->snapshots)
        return "nothing new";
    return arena_printf(arena, "%" PRIu64 " run%s and %" PRIu64 " result%s%s%s", counts->runs,
                        plural(counts->runs), counts->results, plural(counts->results),
                        counts->snapshots ? ", with probes or JIT tables" : "", what);
}

static bool import_file(struct invocation *invocation, const struct import_options *options,
                        struct store *store, const char *path, json_t *files)
{
    struct import_counts counts = {0};
    const char *what = "";
    bool is_store = file_is_store(path);
    if (is_store && (options->name || options->gpu || options->sets.count))
        return error_set(
            invocation->err, ERROR_INPUT,
            "%s is a store, which names its own spaces and GPUs; --name, --gpu and --set are for other "
            "tuners' files",
            path);
    if (!(is_store ? store_import(store, path, &counts, invocation->err)
                   : import_recording(invocation, options, store, path, &counts, &what)))
        return false;
    json_array_append_new(files, json_pack("{s:o, s:I, s:I, s:I}", "path", json_text(path), "runs",
                                           (json_int_t)counts.runs, "results", (json_int_t)counts.results,
                                           "studies", (json_int_t)counts.snapshots));
    if (!options->json)
        style_paragraph(&invocation->style, &invocation->out, "", "",
                        arena_printf(&invocation->arena, "%s: %s", path,
                                     describe_news(&counts, what, &invocation->arena)));
    return true;
}

/* A store's log goes in with the store. */
static bool is_beside_store(const char *path, struct arena *arena)
{
    size_t length = strlen(path) - MIN(strlen(path), 4);
    return (text_equal(path + length, "-wal") || text_equal(path + length, "-shm")) &&
           file_is_store(arena_copy(arena, path, length));
}

/* One bad file, such as a dead rank's, does not keep the others out. The last failure is the error. */
static bool import_files(struct invocation *invocation, const struct import_options *options,
                         struct store *store, json_t *files)
{
    const struct texts *paths = &invocation->arguments.operands;
    struct error failure = {0};
    for (size_t i = 0; i < paths->count && failure.kind != ERROR_MACHINE; i++) {
        if (is_beside_store(paths->items[i], &invocation->arena) ||
            import_file(invocation, options, store, paths->items[i], files))
            continue;
        if (failure.kind)
            invocation_note("warning: ", failure.message);
        failure = *invocation->err;
    }
    *invocation->err = failure;
    if (failure.kind == ERROR_INPUT && json_array_size(files))
        error_write_hint(invocation->err, "the files that could be read were imported");
    return !failure.kind;
}

static bool run(struct invocation *invocation, void *parsed)
{
    const struct import_options *options = parsed;
    for (size_t i = 0; i < invocation->arguments.operands.count; i++)
        if (!file_exists(invocation->arguments.operands.items[i]))
            return error_set(invocation->err, ERROR_INPUT, "cannot read %s: no such file",
                             invocation->arguments.operands.items[i]);
    struct store *store = store_open(options->db, STORE_WRITE, invocation->err);
    json_t *files = json_array();
    bool ok = store && import_files(invocation, options, store, files);
    if (ok && options->json)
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
    .options = {rows, COUNT_OF(rows), sizeof(struct import_options)},
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = run,
};
