#include "tune/steady_load.h"

#include "store/ranking.h"

/* A shorter kernel leaves the GPU idle for much of the time. A longer one would take too long to try. */
static const double SHORTEST_NS = 20e3, LONGEST_NS = 100e6;

bool suits_power_trial(const struct trial *trial)
{
    return trial_time_ns(trial) >= SHORTEST_NS && trial_time_ns(trial) <= LONGEST_NS;
}

bool warn_of_power_cap(struct reference *reference, struct run *run, struct arena *arena, struct error *err)
{
    const struct trial *best = ranking_of(&run->trials, arena).best;
    if (!best || run->task.mode.timing == TIMING_SUSTAINED || !suits_power_trial(best))
        return true;
    struct checker *checker = reference_checker(reference);
    struct candidate *winner = reference_new_candidate(reference, best->values, err);
    double cap_watts = 0;
    bool ok = winner && candidate_compile(winner, err) && checker_use_timing_data(checker, err) &&
              session_find_power_cap(checker_setup(checker)->session, winner->variant.plans, arena,
                                     &cap_watts, err);
    candidate_free(winner);
    if (cap_watts > 0)
        texts_add(
            &run->warnings, arena,
            arena_printf(arena,
                         "launched with no pauses, the winner reaches the GPU's power cap of %.0f W. The "
                         "clock then falls, and another variant may be faster. If your program keeps the "
                         "GPU that busy, tune with --timing sustained",
                         cap_watts));
    return ok;
}

void warn_of_changing_data(const struct workload *workload, struct run *run, struct arena *arena)
{
    struct texts names = {0};
    for (size_t i = 0; i < workload->buffer_count; i++)
        if (workload->buffers[i].role == ROLE_INOUT)
            texts_add(&names, arena, workload->buffers[i].name);
    if (!names.count || run->task.mode.timing == TIMING_BURST)
        return;
    const char *effect =
        workload_changes_integers(workload)
            ? "That is restored between the launches, and the time to do so is subtracted. The times are "
              "therefore less exact, and the load is lighter"
            : "That is not restored between the launches, so each starts from the last one's result. If the "
              "kernel's speed depends on its data, use --timing burst";
    texts_add(&run->warnings, arena,
              arena_printf(arena, "the timed launches run back to back, and the kernel changes %s. %s",
                           texts_join(&names, arena, " and "), effect));
}
