#include "cli/command.h"
#include "export/entries.h"
#include "report/comparison.h"
#include "report/records.h"
#include "report/summary.h"

struct compare_options {
    struct texts sets;
    const char *db;
    bool json;
};

#define MEMBER(member) OPTION_MEMBER(struct compare_options, member)

static const struct option_row rows[] = {
    {FLAG_STORED_SIZE, MEMBER(sets)},
    {FLAG_DB, MEMBER(db)},
    {FLAG_JSON, MEMBER(json)},
    {.flag = FLAG_HELP},
};

static bool nothing_to_compare(struct invocation *invocation, const struct entries *entries)
{
    struct arena *arena = &invocation->arena;
    struct texts held = {0};
    for (size_t i = 0; i < entries->run_count; i++)
        texts_add_once(&held, arena,
                       arena_printf(arena, "%s %s", entries->runs[i].task.target.name,
                                    task_problem_text(&entries->runs[i].task, arena)));
    error_write(invocation->err, ERROR_ANSWER,
                "%s has no problem size with winners on two GPUs; the store has %s",
                entries->runs->task.space, texts_join(&held, arena, "; "));
    return error_hint(invocation->err,
                      "tune the same size on another GPU, and bring its store here with gputune import FILE. "
                      "For another tuner's file, import --set NAME=VALUE gives the size");
}

static bool run(struct invocation *invocation, void *parsed)
{
    const struct compare_options *options = parsed;
    struct store *store = store_open(options->db, STORE_READ, invocation->err);
    struct entries entries = {0};
    json_t *probes =
        store && entries_for_showing(
                     &entries, store,
                     &(struct selection){invocation_operand(invocation), NULL, options->sets, {0}},
                     TRIALS_ALL, invocation->err)
            ? store_load_snapshots(store, SNAPSHOT_PROBE, invocation->err)
            : NULL;
    struct comparisons comparisons =
        comparisons_of(entries.runs, probes ? entries.run_count : 0, probes, &invocation->arena);
    bool ok = probes && (comparisons.count || nothing_to_compare(invocation, &entries));
    if (ok && options->json)
        records_print(json_pack("{s:o}", "comparisons", comparisons_json(comparisons)), &invocation->out);
    else if (ok)
        comparisons_print(comparisons, &invocation->style, &invocation->out);
    json_decref(probes);
    entries_free(&entries);
    store_close(store);
    return ok;
}

const struct command command_compare = {
    .name = "compare",
    .operands = "SPACE",
    .summary = "set several GPUs' stored results side by side, and say why they differ",
    .details =
        "Gives each GPU's winner, what each loses by running another's, and the ratio of their speeds beside "
        "the ratios of their bandwidth, arithmetic, "
        "SM count and clock. It needs no GPU.\n\ngputune import other/gputune.db\ngputune compare repack",
    .options = {rows, COUNT_OF(rows), sizeof(struct compare_options)},
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
