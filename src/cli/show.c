#include "base/file.h"
#include "cli/command.h"
#include "export/entries.h"
#include "report/records.h"
#include "report/summary.h"

#include <string.h>

struct show_options {
    struct texts sets;
    const char *gpu, *dump, *db;
    uint64_t top;
    bool json;
};

#define MEMBER(member) OPTION_MEMBER(struct show_options, member)

static const struct option_row rows[] = {
    {FLAG_STORED_SIZE, MEMBER(sets)},
    {FLAG_GPU, MEMBER(gpu)},
    {FLAG_TOP, MEMBER(top)},
    {FLAG_DUMP, MEMBER(dump)},
    {FLAG_DB, MEMBER(db)},
    {FLAG_JSON, MEMBER(json)},
    {.flag = FLAG_HELP},
};

static bool dump_file(struct invocation *invocation, const struct show_options *options, const char *stem,
                      const char *extension, const char *bytes, size_t size)
{
    const char *path = arena_printf(&invocation->arena, "%s/%s.%s", options->dump, stem, extension);
    if (!file_replace(path, bytes, size, invocation->err))
        return false;
    invocation_note("", arena_printf(&invocation->arena, "Wrote %s", path));
    return true;
}

/* The mode is named only where there are runs in several. */
static const char *full_name(const struct entries *entries, const struct task *task, struct arena *arena)
{
    size_t modes = 0;
    for (size_t i = 0; i < entries->run_count; i++)
        modes += key_equal(task_problem_key(&entries->runs[i].task), task_problem_key(task));
    const bool is_named = modes > 1 && mode_rank(task->mode);
    return arena_printf(arena, "%s %s %s%s%s", task->space, task->target.name, task_problem_text(task, arena),
                        is_named ? " " : "", is_named ? mode_name(task->mode) : "");
}

static bool dump_winner(struct invocation *invocation, const struct show_options *options,
                        struct store *store, const struct entries *entries, const struct run *run)
{
    struct arena *arena = &invocation->arena;
    struct stored_image *images = NULL;
    size_t count = 0;
    bool is_only = entries->run_count == 1;
    const char *name = text_to_name(arena, is_only ? run->task.space : full_name(entries, &run->task, arena));
    bool ok =
        store_load_code(store, run, NULL, arena, &images, &count, invocation->err) &&
        (count || !is_only ||
         error_set(invocation->err, ERROR_ANSWER, "nothing to dump: the store has no code of a winner")) &&
        folder_make(options->dump, invocation->err);
    for (size_t i = 0; ok && i < count; i++) {
        const char *stem = count == 1 ? name : arena_printf(arena, "%s_%zu", name, i + 1);
        bool has_cubin = text_starts(images[i].code, "\177ELF");
        ok = (!images[i].ptx[0] ||
              dump_file(invocation, options, stem, "ptx", images[i].ptx, strlen(images[i].ptx))) &&
             (!has_cubin ||
              dump_file(invocation, options, stem, "cubin", images[i].code, images[i].code_size));
    }
    return ok;
}

static void print_runs(struct invocation *invocation, const struct show_options *options,
                       const struct entries *entries, const char *space)
{
    if (options->json) {
        records_print(records_runs(entries->runs, entries->run_count), &invocation->out);
    } else if (!space) {
        summary_print_overview(entries->runs, entries->run_count, &invocation->style, &invocation->out);
        invocation_suggest(invocation, "show", entries->runs->task.space, "");
    }
    for (size_t i = 0; space && !options->json && i < entries->run_count; i++) {
        buf_puts(&invocation->out, i ? "\n" : "");
        summary_print(&entries->runs[i], options->top, true, &invocation->style, &invocation->out);
    }
}

static bool run(struct invocation *invocation, void *parsed)
{
    const struct show_options *options = parsed;
    const struct selection selection = {invocation_operand(invocation), options->gpu, options->sets, {0}};
    struct entries entries = {0};
    if (options->sets.count && !selection.space)
        return error_set(invocation->err, ERROR_INPUT, "--set needs a SPACE");
    struct store *store = store_open(options->db, STORE_READ, invocation->err);
    enum trial_set set = selection.space || options->json ? TRIALS_ALL : TRIALS_RANKS;
    bool ok = store && entries_for_showing(&entries, store, &selection, set, invocation->err);
    if (ok)
        print_runs(invocation, options, &entries, selection.space);
    for (size_t i = 0; ok && options->dump && i < entries.run_count; i++)
        ok = dump_winner(invocation, options, store, &entries, &entries.runs[i]);
    entries_free(&entries);
    store_close(store);
    return ok;
}

const struct command command_show = {
    .name = "show",
    .operands = "[SPACE]",
    .summary = "show stored results",
    .details = "Shows the run that counts for each GPU, size and mode; with no space, one line for "
               "each. It "
               "needs no GPU.\n\n"
               "gputune show repack --top 30\ngputune show repack --dump winner",
    .options = {rows, COUNT_OF(rows), sizeof(struct show_options)},
    .most_operands = 1,
    .run = run,
};
