#include "tune/replay.h"
#include "cli/command.h"
#include "formats/recordings.h"
#include "report/records.h"
#include "report/replay.h"
#include "store/ranking.h"

static const char *const options[] = {"strategy", "max-evals", "seed", "jobs", "json", "help", NULL};

static bool run(struct invocation *invocation)
{
    const struct options *given = &invocation->options;
    struct arena *arena = &invocation->arena;
    struct recording recording;
    struct replay_report report;
    if (!recording_read(given->operands.items[0], arena, &recording, invocation->err) ||
        !replay(&recording, &given->tune, arena, &report, invocation->err))
        return false;
    if (recording.interrupted)
        invocation_note(
            "warning: ",
            arena_printf(arena, "the cache stops short; its %zu whole results are used", recording.count));
    if (report.repeats)
        invocation_note("warning: ",
                        arena_printf(arena, "left out %zu row%s with the same parameters as an earlier one",
                                     report.repeats, plural(report.repeats)));
    if (given->json)
        records_print(replay_json(&report), &invocation->out);
    else
        replay_print(&report, &invocation->style, &invocation->out);
    return ranking_of(&report.run.trials, arena).count ||
           error_set(invocation->err, ERROR_ANSWER, "no variant passed");
}

const struct command command_replay = {
    .name = "replay",
    .operands = "FILE",
    .summary = "run a search against recorded times, with no GPU",
    .details = "Reads a CSV, a T4 file or a Kernel Tuner cache, gzipped or not, and searches its rows as if "
               "they were being "
               "measured. The same seed gives the same search. With --jobs N, the strategy is owed N results "
               "at a time, as it is "
               "by N compilers.\n\ngputune replay gemm.csv --max-evals 100 --seed 3",
    .options = options,
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
