#include "optimize/baseline_runs.h"

#include "base/clock.h"

#include <inttypes.h>

enum { SLOWEST_VARIANT = 5 };
static const uint64_t TOTAL_DELAY_NS = 250 * MILLISECOND_NS, LONGEST_DELAY_NS = 30 * MILLISECOND_NS;
static const uint64_t START_UP_NS = 3 * SECOND_NS;

bool baseline_runs_check(const struct baseline_runs *runs, const struct observation *run, uint64_t limit_ns,
                         bool *never_started, struct error *err)
{
    const char *colon = run->complaint[0] ? ": " : "";
    if (run->ending.cause == ENDED_BY_TIME_LIMIT) {
        error_write(err, ERROR_ANSWER, "the program as it is written ran for longer than --timeout, %s",
                    format_duration((double)limit_ns).text);
        return error_hint(err, "it is run many times, so give it a short input");
    }
    if (run->ending.cause == ENDED_BY_OUTPUT_LIMIT)
        return error_set(err, ERROR_ANSWER, "the program prints more than the limit of %s",
                         format_bytes(COMMAND_OUTPUT_LIMIT).text);
    if (run->profile.fault)
        return error_set(err, ERROR_ANSWER, "in the program as it is written, %s", run->profile.fault);
    *never_started = ending_signal(run->ending) || (run->ending.status && !run->kernels.time_ns);
    if (*never_started)
        return error_set(err, ERROR_ANSWER, "the program as it is written exited with %d%s%s",
                         run->ending.status, colon, run->complaint);
    if (!run->kernels.time_ns)
        return error_set(err, ERROR_ANSWER, "the program ran no kernel%s%s",
                         run->failed_calls.count ? ": " : "",
                         run->failed_calls.count ? run->failed_calls.items[0] : "");
    if (run->check_failure)
        return error_set(err, ERROR_ANSWER, "the program as it is written does not pass: %s",
                         run->check_failure);
    const struct observation *first = runs->items[0];
    return run->ending.status == first->ending.status ||
           error_set(err, ERROR_ANSWER, "the program as it is written exited with %d, and then with %d",
                     first->ending.status, run->ending.status);
}

bool baseline_runs_write_known(const struct baseline_runs *runs, const char *path, struct error *err)
{
    struct buf keys = {0};
    for (size_t i = 0; i < BASELINE_RUNS && runs->items[i]; i++) {
        const struct observation *run = runs->items[i];
        for (size_t k = 0; k < run->copy_count; k++)
            if (observation_data(run, run->copies[k].key))
                buf_add(&keys, &run->copies[k].key, sizeof(struct key));
    }
    bool ok = file_replace_unsynced(path, buf_text(&keys), keys.size, err);
    buf_free(&keys);
    return ok;
}

const char *baseline_runs_delay(const struct baseline_runs *runs, struct arena *arena)
{
    return arena_printf(arena, INJECTION_DELAY "=%" PRIu64,
                        MIN(TOTAL_DELAY_NS / runs->items[0]->kernels.launches, LONGEST_DELAY_NS));
}

uint64_t baseline_runs_limit_ns(const struct baseline_runs *runs, uint64_t limit_ns)
{
    return MIN(limit_ns, SLOWEST_VARIANT * runs->items[0]->ending.wall_ns + START_UP_NS);
}

void baseline_runs_free(struct baseline_runs *runs)
{
    for (size_t i = 0; i < BASELINE_RUNS; i++)
        observation_free(runs->items[i]);
}
