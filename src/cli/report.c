#include "base/file.h"
#include "cli/command.h"
#include "export/entries.h"
#include "report/page/page.h"
#include "report/records.h"
#include "store/import.h"

#include <string.h>

struct report_options {
    struct texts sets;
    const char *output, *gpu, *db;
    bool json;
};

#define MEMBER(member) OPTION_MEMBER(struct report_options, member)

static const struct option_row rows[] = {
    {FLAG_OUTPUT, MEMBER(output)}, {FLAG_STORED_SIZE, MEMBER(sets)}, {FLAG_GPU, MEMBER(gpu)},
    {FLAG_DB, MEMBER(db)},         {FLAG_JSON, MEMBER(json)},        {.flag = FLAG_HELP},
};

static bool deliver(struct invocation *invocation, const struct report_options *options,
                    const struct buf *page, const char *path)
{
    if (text_equal(path, "-")) {
        buf_add(&invocation->out, page->data, page->size);
        return true;
    }
    if (file_is_store(path) || path_has_extension(path, ".yaml") || path_has_extension(path, ".cu"))
        return error_set(invocation->err, ERROR_INPUT,
                         "the report is HTML, and %s is named like a store, a space file or a source", path);
    if (!file_replace(path, page->data, page->size, invocation->err))
        return false;
    if (options->json)
        records_print(json_pack("{s:[o]}", "files", json_text(path)), &invocation->out);
    else
        style_paragraph(&invocation->style, &invocation->out, "", "Wrote ", path);
    return true;
}

/* What `explain -- COMMAND` found belongs to no space. */
static json_t *load_programs(struct store *store, const struct selection *selection, struct error *err)
{
    json_t *programs = selection->space ? json_object() : store_load_snapshots(store, SNAPSHOT_PROGRAM, err),
           *program = NULL;
    const char *subject = NULL;
    void *next = NULL;
    json_object_foreach_safe(programs, next, subject, program)
    {
        const char *gpu = json_string_value(json_object_get(json_object_get(program, "device"), "name"));
        if (!gpu || (selection->gpu && !strcasestr(gpu, selection->gpu)))
            json_object_del(programs, subject);
    }
    return programs;
}

/* A page of programs needs no runs. */
static bool gather_runs(struct entries *entries, struct store *store, const struct selection *selection,
                        bool has_programs, struct error *err)
{
    if (entries_for_showing(entries, store, selection, TRIALS_RANKS, err))
        return true;
    entries->run_count = 0;
    return has_programs && err->kind == ERROR_ANSWER;
}

static bool run(struct invocation *invocation, void *parsed)
{
    const struct report_options *options = parsed;
    const struct selection selection = {invocation_operand(invocation), options->gpu, options->sets, {0}};
    if (options->sets.count && !selection.space)
        return error_set(invocation->err, ERROR_INPUT, "--set needs a SPACE");
    struct store *store = store_open(options->db, STORE_READ, invocation->err);
    struct entries entries = {0};
    struct buf page = {0};
    json_t *programs = store ? load_programs(store, &selection, invocation->err) : NULL;
    bool ok =
        programs &&
        gather_runs(&entries, store, &selection, json_object_size(programs) > 0, invocation->err) &&
        page_write(entries.runs, entries.run_count, &entries.catalog, programs, &page, invocation->err) &&
        deliver(invocation, options, &page, options->output ? options->output : "report.html");
    json_decref(programs);
    buf_free(&page);
    entries_free(&entries);
    store_close(store);
    return ok;
}

const struct command command_report = {
    .name = "report",
    .operands = "[SPACE]",
    .summary = "write the stored results as one HTML page",
    .details = "Writes report.html, or the file given with -o: the verdict, charts, the GPU comparison, the "
               "JIT table and every variant; and with no SPACE, each program that explain has run. "
               "The page needs no network, and the command no GPU.\n\ngputune report repack -o repack.html",
    .options = {rows, COUNT_OF(rows), sizeof(struct report_options)},
    .most_operands = 1,
    .run = run,
};
