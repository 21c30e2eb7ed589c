#include "base/handover.h"
#include "base/scratch.h"
#include "cli/command.h"
#include "inject/replacing.h"
#include "optimize/binary/stored.h"
#include "report/records.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct run_options {
    const char *db, *output;
    bool json;
};

#define MEMBER(member) OPTION_MEMBER(struct run_options, member)

static const struct option_row rows[] = {
    {FLAG_DB, MEMBER(db),
     .help = "the store, even if it is another user's; otherwise $GPUTUNE_DB, or ./gputune.db"},
    {FLAG_JSON, MEMBER(json), .help = "count the launches, and print one JSON document on standard error"},
    {FLAG_OUTPUT, MEMBER(output), .help = "write that document here instead"},
    {.flag = FLAG_HELP},
};

/* What its journals hold is part of the store. */
static bool check_owner(const char *db, struct arena *arena, struct error *err)
{
    static const char *const endings[] = {"", "-wal", "-journal"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        const char *path = arena_printf(arena, "%s%s", path_absolute(arena, db), endings[i]);
        struct stat status;
        if (stat(path, &status) == 0 && status.st_uid != geteuid())
            return error_set(err, ERROR_INPUT,
                             "%s%s is refused, as it belongs to another user, and holds code that would run "
                             "in your program. If you trust it, name it with --db",
                             db, endings[i]);
    }
    return true;
}

static bool read_store(struct invocation *invocation, const char *db, struct replacements *replacements,
                       struct error *err)
{
    if (!arguments_have(&invocation->arguments, "db") && !check_owner(db, &invocation->arena, err))
        return false;
    struct store *store = store_open(db, STORE_READ, err);
    const bool ok = store && replacements_load(store, &invocation->arena, replacements, err);
    store_close(store);
    return ok && (replacements->count || error_set(err, ERROR_ANSWER, "%s has no rewrites", db));
}

/* A failure here only leaves the program as it is. */
static void prepare(struct invocation *invocation, const char *db, const char *folder,
                    struct texts *environment)
{
    struct arena *arena = &invocation->arena;
    struct replacements replacements;
    struct error why = {0};
    const char *name =
        arena_printf(arena, "%s.replacements", key_format(key_of_text(path_absolute(arena, db))).text);
    if (!read_store(invocation, db, &replacements, &why) ||
        !replacing_prepare(&invocation->context, &replacements, path_join(arena, folder, name), environment,
                           arena, &why))
        invocation_note("gputune: ", arena_printf(arena, "running the program as it is: %s", why.message));
}

static void write_counts(const char *path, const char *output)
{
    struct launch_counts counts;
    struct buf text = {0};
    struct error why;
    replacing_read_counts(path, &counts);
    records_print(json_pack("{s:I, s:I}", "swapped", (json_int_t)counts.swapped, "passed_over",
                            (json_int_t)counts.passed_over),
                  &text);
    if (!output)
        fputs(text.data, stderr);
    else if (!file_replace(output, text.data, text.size, &why))
        invocation_note("warning: ", why.message);
    buf_free(&text);
}

static bool run_and_wait(struct invocation *invocation, const struct run_options *options)
{
    struct arena *arena = &invocation->arena;
    struct scratch folder = {0};
    struct texts environment = {0};
    struct error why = {0};
    const char *counts = "";
    int status = 0;
    if (scratch_open(&folder, arena, &why) &&
        replacing_count(counts = path_join(arena, folder.path, "counts"), &environment, arena, &why))
        prepare(invocation, options->db, folder.path, &environment);
    else
        invocation_note("gputune: ", arena_printf(arena, "running the program as it is: %s", why.message));
    const bool has_run =
        handover_wait(&invocation->arguments.command, &environment, &status, invocation->err);
    if (has_run && (options->json || options->output))
        write_counts(counts, options->output);
    scratch_close(&folder);
    if (has_run)
        handover_end_as(status);
    return false;
}

/* Where it can, the program takes this process over. Its replacements then wait for it in the cache. */
static bool run(struct invocation *invocation, void *parsed)
{
    const struct run_options *options = parsed;
    const char *cache = invocation->context.cache_folder;
    struct texts environment = {0};
    if (invocation->arguments.operands.count || !invocation->arguments.command.count)
        return error_set(invocation->err, ERROR_INPUT, "put the program and all its arguments after --");
    if (options->output && !file_check_writable(options->output, invocation->err))
        return false;
    if (options->json || options->output || !cache || !folder_make(cache, &(struct error){0}) ||
        access(cache, W_OK) != 0)
        return run_and_wait(invocation, options);
    prepare(invocation, options->db, cache, &environment);
    return handover_become(&invocation->arguments.command, &environment, invocation->err);
}

const struct command command_run = {
    .name = "run",
    .operands = "-- COMMAND...",
    .summary = "run a program with the rewritten kernels that optimize has stored",
    .details = "Each launch that meets a stored rewrite's conditions runs that in place of the program's own "
               "kernel. All other "
               "launches run as they are, and so does the whole program if anything of gputune's fails. The "
               "arguments, streams, "
               "signals and exit status are the program's.\n\n"
               "gputune run -- ./app input.dat",
    .options = {rows, COUNT_OF(rows), sizeof(struct run_options)},
    .most_operands = 1,
    .run = run,
};
