/* The final round: check the leaders again on new data, time them side by side, and stress the winner. */
#include "base/clock.h"
#include "store/ranking.h"
#include "tune/tuning.h"

enum {
    FINALIST_LIMIT = 24,
    USUAL_FINALISTS = 10,
    EARLY_TRIALS = 3,
    LEADER_REPEATS = 8,
    WINNER_REPEATS = 2000,
    DISTURBED_ATTEMPTS = 3,
};

static const double NEAR_BEST = 1.02, CONTENDING = 1.25, EARLY_CONTENDING = 2, CLEAR_LOSS = 1.02;
static const double PASS_TIME_NS = 40e6; /* for each finalist */
static const uint64_t LEADER_TIME_NS = 2 * MILLISECOND_NS, WINNER_TIME_NS = 120 * MILLISECOND_NS;
static const uint32_t pass_rounds[] = {5, 16, 30};

struct finalist {
    size_t trial;
    struct candidate *candidate;
    struct series series;
};

struct final {
    struct tuning *tuning;
    struct arena arena;
    struct finalist finalists[FINALIST_LIMIT + EARLY_TRIALS + 1];
    size_t count;
    struct series empty, copy, arithmetic;
    struct race_reply last;
};

static struct trial *trial_of(const struct final *final, const struct finalist *finalist)
{
    return &final->tuning->run->trials.items[finalist->trial];
}

static struct finalist *find_finalist(struct final *final, const struct trial *trial)
{
    for (size_t i = 0; i < final->count; i++)
        if (key_equal(trial_of(final, &final->finalists[i])->result.execution, trial->result.execution))
            return &final->finalists[i];
    return NULL;
}

/* Every variant with the same code and launches shares the failure. */
static bool eliminate(struct final *final, struct finalist *finalist, const struct result *failure)
{
    struct tuning *tuning = final->tuning;
    struct key execution = trial_of(final, finalist)->result.execution;
    const char *reason = arena_printf(tuning->arena, "in the final round: %s", failure->reason);
    for (struct trial *trial = tuning->run->trials.items;
         trial < tuning->run->trials.items + tuning->run->trials.count; trial++) {
        if (key_equal(trial->result.execution, execution)) {
            trial->result.outcome = failure->outcome;
            trial->result.reason = reason;
            trial->result.metrics[METRIC_TIME_LIMIT_NS] = failure->metrics[METRIC_TIME_LIMIT_NS];
            trial->final = (struct estimate){0};
            trial->is_new = true;
        }
    }
    candidate_free(tuning, finalist->candidate);
    *finalist = final->finalists[--final->count];
    return store_save_run(tuning->session->store, tuning->run, &tuning->session->spec->bundle, NULL,
                          tuning->err);
}

static bool check(struct final *final, struct finalist *finalist, uint32_t repeats, uint64_t time_ns,
                  bool *passed)
{
    struct tuning *tuning = final->tuning;
    const struct trial_request request = {
        .variant = finalist->candidate->variant, .repeats = repeats, .repeat_time_ns = time_ns};
    struct result result = finalist->candidate->trial.result;
    if (result.outcome == OUTCOME_OK &&
        !worker_trial(tuning->session->worker, &request, &final->arena, &result, tuning->err))
        return false;
    *passed = result.outcome == OUTCOME_OK;
    return *passed || eliminate(final, finalist, &result);
}

static bool admit(struct final *final, const struct trial *trial)
{
    struct tuning *tuning = final->tuning;
    if (trial->result.outcome != OUTCOME_OK || find_finalist(final, trial))
        return true;
    struct candidate *candidate = candidate_new(tuning, trial->values);
    if (!candidate)
        return false;
    compilation_add_variant(&candidate->order, tuning->session->pool, &candidate->variant);
    final->finalists[final->count++] =
        (struct finalist){.trial = (size_t)(trial - tuning->run->trials.items), .candidate = candidate};
    return true;
}

/* The leaders, the baseline, and the first few timed, which may have met a GPU that was not yet up to speed.
 */
static bool select_finalists(struct final *final)
{
    struct run *run = final->tuning->run;
    for (size_t i = 0; i < final->count; i++)
        candidate_free(final->tuning, final->finalists[i].candidate);
    final->count = 0;
    for (size_t i = 0; i < run->trials.count; i++)
        run->trials.items[i].final = (struct estimate){0};
    struct ranking ranking = ranking_of(&run->trials, &final->arena);
    double best_ns = ranking.count ? ranking.order[0]->result.cost : 0, slack_ns = 1000;
    bool ok = true;
    for (size_t i = 0; ok && i < ranking.count && final->count < FINALIST_LIMIT; i++)
        if (ranking.order[i]->result.cost <=
            (final->count < USUAL_FINALISTS ? CONTENDING * best_ns + slack_ns : NEAR_BEST * best_ns))
            ok = admit(final, ranking.order[i]);
    for (size_t i = 0; ok && i < MIN(EARLY_TRIALS, run->trials.count); i++)
        ok = run->trials.items[i].result.cost > EARLY_CONTENDING * best_ns ||
             admit(final, &run->trials.items[i]);
    return ok && (!ranking.baseline || admit(final, ranking.baseline));
}

/* Twins share their samples, so that they rank together. */
static void publish_estimates(struct final *final)
{
    struct run *run = final->tuning->run;
    for (size_t i = 0; i < run->trials.count; i++) {
        struct finalist *finalist = run->trials.items[i].result.outcome == OUTCOME_OK
                                        ? find_finalist(final, &run->trials.items[i])
                                        : NULL;
        if (finalist && finalist->series.count)
            run->trials.items[i].final = estimate_median(finalist->series.samples_ns, finalist->series.count);
    }
}

static void extend(struct final *final, struct series *series, struct series more)
{
    for (size_t i = 0; i < more.count; i++)
        *ARENA_PUSH(&final->arena, series->samples_ns, series->count) = more.samples_ns[i];
}

static uint32_t samples_for(struct final *final, const struct trial *trial, size_t pass,
                            const struct ranking *ranking)
{
    double affordable = PASS_TIME_NS * (double)(pass + 1) / trial_time_ns(trial);
    uint32_t samples = (uint32_t)fmin(pass_rounds[pass], affordable);
    if (!pass)
        return MAX(samples,
                   trial_time_ns(trial) > EARLY_CONTENDING * trial_time_ns(ranking->order[0]) ? 1U : 3U);
    struct estimate best = ranking->best->final;
    bool lost =
        clearly_slower(trial->final, best) && (pass > 1 || trial->final.low > CLEAR_LOSS * best.median);
    bool is_baseline =
        ranking->baseline && find_finalist(final, ranking->baseline) == find_finalist(final, trial);
    return !lost ? MAX(samples, 3U) : is_baseline ? samples : 0;
}

/* More samples help only where noise, and not the floor, is what makes a tie. */
static bool is_settled(const struct ranking *ranking)
{
    struct estimate fastest = ranking->order[ranking->tie_count && ranking->best->is_baseline]->final;
    for (size_t i = 0; i <= ranking->tie_count; i++) {
        struct estimate tied = ranking->order[i]->final;
        if (clearly_slower((struct estimate){tied.median, tied.median, tied.median, 1},
                           (struct estimate){fastest.median, fastest.median, fastest.median, 1}))
            return false;
    }
    return true;
}

static bool race(struct final *final, size_t pass, const struct ranking *ranking, bool *completed)
{
    struct tuning *tuning = final->tuning;
    struct race_request request = {arena_new(&final->arena, final->count, sizeof(struct racer)), final->count,
                                   pass_rounds[pass]};
    for (size_t i = 0; i < final->count; i++)
        request.racers[i] =
            (struct racer){final->finalists[i].candidate->variant.plans[0],
                           samples_for(final, trial_of(final, &final->finalists[i]), pass, ranking)};
    struct result result;
    size_t culprit = 0;
    if (!worker_race(tuning->session->worker, &request, &final->arena, &final->last, &result, &culprit,
                     tuning->err))
        return false;
    *completed = result.outcome == OUTCOME_OK;
    if (!*completed)
        return eliminate(final, &final->finalists[culprit], &result);
    for (size_t i = 0; i < final->count; i++)
        extend(final, &final->finalists[i].series, final->last.racers[i]);
    extend(final, &final->empty, final->last.empty);
    extend(final, &final->copy, final->last.copy);
    extend(final, &final->arithmetic, final->last.arithmetic);
    publish_estimates(final);
    return true;
}

static bool time_finalists(struct final *final, bool *completed)
{
    final->empty = final->copy = final->arithmetic = (struct series){0};
    for (size_t i = 0; i < final->count; i++)
        final->finalists[i].series = (struct series){0};
    for (size_t pass = 0; pass < COUNT_OF(pass_rounds) && *completed; pass++) {
        struct ranking ranking = ranking_of(&final->tuning->run->trials, &final->arena);
        if (pass > 1 && is_settled(&ranking))
            break;
        if (!race(final, pass, &ranking, completed))
            return false;
    }
    return true;
}

static bool is_disturbed(const struct final *final)
{
    return final->last.throttle || final->last.other_processes;
}

/* Takes the finalists in the order in which they would win, until one holds up. */
static bool stress_winner(struct final *final, bool *held)
{
    for (bool passed = false; !passed;) {
        const struct trial *best = ranking_of(&final->tuning->run->trials, &final->arena).best;
        if (!best)
            break;
        uint64_t time_ns = MAX(WINNER_TIME_NS, (uint64_t)fmin(4 * trial_time_ns(best), (double)SECOND_NS));
        if (!check(final, find_finalist(final, best), WINNER_REPEATS, time_ns, &passed))
            return false;
        *held &= passed;
    }
    return true;
}

/* `clean` stays true if no finalist fell. If one did, others may deserve its place. */
static bool run_once(struct final *final, bool *clean)
{
    if (!select_finalists(final))
        return false;
    for (size_t i = final->count; i-- > 0;) {
        bool passed = false;
        if (!candidate_compile(final->tuning, final->finalists[i].candidate) ||
            !check(final, &final->finalists[i], LEADER_REPEATS, LEADER_TIME_NS, &passed))
            return false;
        *clean &= passed;
    }
    for (int attempt = 0;
         *clean && final->count && attempt < DISTURBED_ATTEMPTS && (!attempt || is_disturbed(final));
         attempt++)
        if (!time_finalists(final, clean))
            return false;
    return !*clean || stress_winner(final, clean);
}

static void record_conditions(struct final *final)
{
    struct tuning *tuning = final->tuning;
    double copy_ns = series_median(final->copy), arithmetic_ns = series_median(final->arithmetic);
    struct ceilings *ceilings = &tuning->run->ceilings;
    ceilings->floor_ns = series_median(final->empty);
    ceilings->bytes_per_ns = copy_ns > 0 ? final->last.copy_bytes / copy_ns : 0;
    ceilings->flops_per_ns = arithmetic_ns > ceilings->floor_ns
                                 ? final->last.arithmetic_flops / (arithmetic_ns - ceilings->floor_ns)
                                 : 0;
    if (final->last.throttle)
        tuning_warn(tuning,
                    "the GPU was throttled by %s in %d tries at the final round, so its times may be high",
                    final->last.throttle, DISTURBED_ATTEMPTS);
    if (final->last.other_processes)
        tuning_warn(
            tuning,
            "the GPU was shared with %u other process%s during the final round, so its times may be off",
            final->last.other_processes, final->last.other_processes == 1 ? "" : "es");
}

bool final_round(struct tuning *tuning, struct candidate **winner, bool *disturbed)
{
    struct final final = {.tuning = tuning};
    pool_quieten(tuning->session->pool);
    bool ok = reference_load(tuning, tuning->session->settings->seed + 1), clean = false;
    while (ok && !clean) {
        clean = true;
        ok = run_once(&final, &clean);
    }
    const struct trial *best = ok ? ranking_of(&tuning->run->trials, &final.arena).best : NULL;
    if (best) {
        record_conditions(&final);
        *winner = candidate_new(tuning, best->values);
        ok = *winner && candidate_compile(tuning, *winner);
    }
    *disturbed = is_disturbed(&final);
    for (size_t i = 0; i < final.count; i++)
        candidate_free(tuning, final.finalists[i].candidate);
    arena_free(&final.arena);
    return ok;
}
