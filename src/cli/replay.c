#include "tune/replay.h"
#include "cli/command.h"
#include "formats/recordings.h"
#include "report/records.h"
#include "report/replay.h"

struct replay_options {
    struct replay_settings settings;
    bool json;
};

#define MEMBER(member) OPTION_MEMBER(struct replay_options, member)

static const struct option_row rows[] = {
    {FLAG_STRATEGY, MEMBER(settings.strategy)},
    {FLAG_MAX_EVALS, MEMBER(settings.max_evals)},
    {FLAG_REPLAY_BUDGET, MEMBER(settings.budget_ns)},
    {FLAG_SEED, MEMBER(settings.seed), .help = "the seed of the search's order"},
    {FLAG_JOBS, MEMBER(settings.pending),
     .help = "keep this many results pending, as that many compilers do; one unless given"},
    {FLAG_JSON, MEMBER(json)},
    {.flag = FLAG_HELP},
};

static bool run(struct invocation *invocation, void *parsed)
{
    const struct replay_options *options = parsed;
    struct arena *arena = &invocation->arena;
    struct recording recording;
    struct replay_report report;
    if (!recording_read(invocation_operand(invocation), arena, &recording, invocation->err) ||
        !replay(&invocation->context, &recording, &options->settings, arena, &report, invocation->err))
        return false;
    if (recording.interrupted)
        invocation_note(
            "warning: ",
            arena_printf(arena, "the cache stops short; its %zu whole results are used", recording.count));
    if (report.repeats)
        invocation_note("warning: ",
                        arena_printf(arena, "left out %zu row%s with the same parameters as an earlier one",
                                     report.repeats, plural(report.repeats)));
    if (options->json)
        records_print(replay_json(&report), &invocation->out);
    else
        replay_print(&report, &invocation->style, &invocation->out);
    return trials_count_passed(&report.trials) ||
           error_set(invocation->err, ERROR_ANSWER, "no variant passed");
}

const struct command command_replay = {
    .name = "replay",
    .operands = "FILE",
    .summary = "run a search against recorded times, with no GPU",
    .details = "Reads a CSV, a T4 file or a Kernel Tuner cache, gzipped or not, and searches its rows as if "
               "they were being "
               "measured. The same seed gives the same search. With --jobs N, N results are pending at a "
               "time, as with N compilers. With --budget, each row takes its compile_ms on a simulated "
               "clock.\n\ngputune replay gemm.csv --max-evals 100 --seed 3\ngputune replay convolution.csv "
               "--budget 10s --jobs 16",
    .options = {rows, COUNT_OF(rows), sizeof(struct replay_options)},
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
