#include "base/file.h"
#include "cli/command.h"
#include "report/records.h"
#include "report/summary.h"

#include <string.h>

static const char *const options[] = {"set", "gpu", "top", "dump", "db", "json", "help", NULL};

static bool dump_file(struct invocation *invocation, const char *stem, const char *extension,
                      const char *bytes, size_t size)
{
    const char *path =
        arena_printf(&invocation->arena, "%s/%s.%s", invocation->options.dump, stem, extension);
    if (!file_replace(path, bytes, size, invocation->err))
        return false;
    invocation_note("", arena_printf(&invocation->arena, "Wrote %s", path));
    return true;
}

static bool dump_winner(struct invocation *invocation, struct store *store, const struct run *run,
                        bool is_only)
{
    struct arena *arena = &invocation->arena;
    struct stored_image *images = NULL;
    size_t count = 0;
    const char *name =
        text_to_name(arena, is_only ? run->task.space
                                    : arena_printf(arena, "%s %s %s", run->task.space, run->task.target.name,
                                                   task_problem_text(&run->task, arena)));
    bool ok = store_load_winner(store, run, arena, &images, &count, invocation->err) &&
              (count || !is_only ||
               error_set(invocation->err, ERROR_ANSWER, "nothing to dump: the run has no winner")) &&
              folder_make(invocation->options.dump, invocation->err);
    for (size_t i = 0; ok && i < count; i++) {
        const char *stem = count == 1 ? name : arena_printf(arena, "%s_%zu", name, i + 1);
        bool has_cubin = text_starts(images[i].code, "\177ELF");
        ok = dump_file(invocation, stem, "ptx", images[i].ptx, strlen(images[i].ptx)) &&
             (!has_cubin || dump_file(invocation, stem, "cubin", images[i].code, images[i].code_size));
    }
    return ok;
}

static void print_runs(struct invocation *invocation, const struct entries *entries, const char *space)
{
    if (invocation->options.json) {
        records_print(records_runs(entries->runs, entries->run_count), &invocation->out);
    } else if (!space) {
        summary_print_overview(entries->runs, entries->run_count, &invocation->style, &invocation->out);
        invocation_suggest(invocation, "show", entries->runs->task.space, "");
    }
    for (size_t i = 0; space && !invocation->options.json && i < entries->run_count; i++) {
        buf_puts(&invocation->out, i ? "\n" : "");
        summary_print(&entries->runs[i], invocation->options.top, true, &invocation->style, &invocation->out);
    }
}

static bool run(struct invocation *invocation)
{
    const struct options *given = &invocation->options;
    const struct selection selection = {given->operands.count ? given->operands.items[0] : NULL, given->gpu,
                                        given->sets};
    struct entries entries = {0};
    if (given->sets.count && !selection.space)
        return error_set(invocation->err, ERROR_INPUT, "--set needs a SPACE");
    struct store *store = store_open(given->db, STORE_READ, invocation->err);
    bool ok = store && entries_for_showing(&entries, store, &selection, invocation->err);
    if (ok)
        print_runs(invocation, &entries, selection.space);
    for (size_t i = 0; ok && given->dump && i < entries.run_count; i++)
        ok = dump_winner(invocation, store, &entries.runs[i], entries.run_count == 1);
    entries_free(&entries);
    store_close(store);
    return ok;
}

const struct command command_show = {
    .name = "show",
    .operands = "[SPACE]",
    .summary = "show stored results",
    .details = "Shows the latest run of a space for each GPU and size; with no space, one line for each. It "
               "needs no GPU.\n\n"
               "gputune show repack --top 30\ngputune show repack --dump winner",
    .options = options,
    .most_operands = 1,
    .run = run,
};
