#include "base/file.h"
#include "cli/command.h"
#include "report/page/page.h"
#include "report/records.h"
#include "store/import.h"

static const char *const options[] = {"output", "set", "gpu", "db", "json", "help", NULL};

static bool deliver(struct invocation *invocation, const struct buf *page, const char *path)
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
    if (invocation->options.json)
        records_print(json_pack("{s:[o]}", "files", json_text(path)), &invocation->out);
    else
        style_paragraph(&invocation->style, &invocation->out, "", "Wrote ", path);
    return true;
}

static bool run(struct invocation *invocation)
{
    const struct options *given = &invocation->options;
    const struct selection selection = {given->operands.count ? given->operands.items[0] : NULL, given->gpu,
                                        given->sets};
    if (given->sets.count && !selection.space)
        return error_set(invocation->err, ERROR_INPUT, "--set needs a SPACE");
    struct store *store = store_open(given->db, STORE_READ, invocation->err);
    struct entries entries = {0};
    struct buf page = {0};
    bool ok = store && entries_for_showing(&entries, store, &selection, invocation->err) &&
              page_write(entries.runs, entries.run_count, store, &page, invocation->err) &&
              deliver(invocation, &page, given->output ? given->output : "report.html");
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
               "JIT table and every variant. "
               "The page needs no network, and the command no GPU.\n\ngputune report repack -o repack.html",
    .options = options,
    .most_operands = 1,
    .run = run,
};
