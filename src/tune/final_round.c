#include "tune/final_round.h"

#include "base/clock.h"
#include "measure/reference.h"
#include "tune/final_policy.h"
#include "tune/warnings.h"
#include "tune/windows.h"

#include <math.h>

enum { FINALIST_REPEATS = 8, WINNER_REPEATS = 2000, TIMING_ATTEMPTS = 3, SANITIZED_LEADERS = 3 };
static const uint64_t FINALIST_CHECK_NS = 2 * MILLISECOND_NS;
static const uint64_t WINNER_CHECK_NS = 120 * MILLISECOND_NS;
/* At one of many shapes. */
static const uint64_t FIRST_WIN_CHECK_NS = 40 * MILLISECOND_NS, LATER_WIN_CHECK_NS = 10 * MILLISECOND_NS;

struct finalist {
    struct trial *trial;
    void *candidate;
    struct result built; /* what preparing and building it gave this time */
    struct series samples;
    struct windows windows; /* under steady load */
    bool is_companion;      /* so it may be exported, however slow */
};

struct final {
    const struct final_request *request;
    const struct final_policy *policy;
    const struct evaluator_methods *methods;
    void *evaluator;
    struct trials *trials;
    struct arena arena;

    struct finalist *finalists;
    size_t count;
    size_t eliminated; /* so far */

    struct series empty, copy;
    double peaks[MATH_UNIT_COUNT];
    struct race_reply last;         /* of the latest pass */
    struct disturbance disturbance; /* of the latest attempt's first pass that had one */
};

static struct finalist *find_finalist(struct final *final, const struct trial *trial)
{
    for (size_t i = 0; i < final->count; i++)
        if (key_equal(final->finalists[i].trial->result.execution, trial->result.execution))
            return &final->finalists[i];
    return NULL;
}

static void release_finalists(struct final *final)
{
    for (size_t i = 0; i < final->count; i++)
        final->methods->release(final->evaluator, final->finalists[i].candidate);
    final->count = 0;
}

static bool choose_finalists(struct final *final, struct error *err)
{
    release_finalists(final);
    for (size_t i = 0; i < final->trials->count; i++)
        trial_forget_final(&final->trials->items[i]);
    struct finalist_choice choice = final->policy->choose(final->trials, &final->arena);
    struct finalist_choice companions = {0};
    if (final->request->companions)
        companions = companions_of(final->request->companions, final->request->history.run, &final->arena);
    for (size_t i = 0; i < companions.count; i++)
        final_admit(&choice, final->trials, &final->trials->items[companions.items[i]], &final->arena);
    final->finalists = arena_new(&final->arena, choice.count, sizeof *final->finalists);
    for (size_t i = 0; i < choice.count; i++) {
        struct trial *trial = &final->trials->items[choice.items[i]];
        struct trial anew = {.point = trial->point};
        void *candidate = final->methods->prepare(final->evaluator, &anew, err);
        if (!candidate)
            return false;
        final->methods->start_build(final->evaluator, candidate);
        final->finalists[final->count++] =
            (struct finalist){.trial = trial, .candidate = candidate, .built = anew.result};
    }
    for (size_t i = 0; i < companions.count; i++)
        find_finalist(final, &final->trials->items[companions.items[i]])->is_companion = true;
    return true;
}

/* Every variant with the same code and launches shares the failure. The last finalist takes this one's place.
 */
static bool eliminate(struct final *final, struct finalist *finalist, const struct result *failure,
                      struct error *err)
{
    struct key execution = finalist->trial->result.execution;
    const char *reason = arena_printf(final->request->arena, "in the final round: %s", failure->reason);
    for (size_t i = 0; i < final->trials->count; i++) {
        struct trial *trial = &final->trials->items[i];
        if (!key_equal(trial->result.execution, execution))
            continue;
        result_add_check(&trial->result, failure);
        trial->result.reason = reason;
        trial_forget_final(trial);
        trial->is_new = true;
    }
    final->methods->release(final->evaluator, finalist->candidate);
    *finalist = final->finalists[--final->count];
    final->eliminated++;
    return history_save_run(&final->request->history, NULL, err);
}

/* Variants with the same code and launches share what a check has shown. */
static bool take_check(struct final *final, struct finalist *finalist, const struct result *check,
                       struct error *err)
{
    if (check->outcome != OUTCOME_OK)
        return eliminate(final, finalist, check, err);
    for (size_t i = 0; i < final->trials->count; i++)
        if (key_equal(final->trials->items[i].result.execution, finalist->trial->result.execution))
            result_add_check(&final->trials->items[i].result, check);
    return true;
}

static bool build(struct final *final, struct finalist *finalist, struct error *err)
{
    struct trial anew = {.point = finalist->trial->point};
    if (finalist->built.outcome != OUTCOME_OK)
        return true;
    while (!final->methods->is_built(final->evaluator, finalist->candidate))
        if (!final->methods->wait(final->evaluator, err))
            return false;
    if (!final->methods->finish_build(final->evaluator, finalist->candidate, &anew, err))
        return false;
    finalist->built = anew.result;
    return true;
}

static bool recheck(struct final *final, struct finalist *finalist, uint32_t repeats, uint64_t time_ns,
                    struct error *err)
{
    struct result result = finalist->built;
    if (result.outcome == OUTCOME_OK && final->methods->recheck &&
        !final->methods->recheck(final->evaluator, finalist->candidate, repeats, time_ns, &result, err))
        return false;
    return take_check(final, finalist, &result, err);
}

static struct key proof_key(const struct final *final, const struct trial *trial)
{
    return key_join(final->request->code, key_of_number(trial->point));
}

static bool was_checked_elsewhere(const struct final *final, const struct finalist *finalist)
{
    const struct proofs *proofs = final->request->proofs;
    return proofs && finalist->built.outcome == OUTCOME_OK &&
           map_find(&proofs->checked, proof_key(final, finalist->trial), NULL);
}

/* From the last, so that an elimination moves only one that has been checked. */
static bool check_finalists(struct final *final, struct error *err)
{
    for (size_t i = final->count; i-- > 0;) {
        struct finalist *finalist = &final->finalists[i];
        if (!build(final, finalist, err) ||
            (!was_checked_elsewhere(final, finalist) &&
             !recheck(final, finalist, FINALIST_REPEATS, FINALIST_CHECK_NS, err)))
            return false;
    }
    return true;
}

typedef bool leader_check(void *self, void *const *candidates, struct result *results, size_t count,
                          struct error *err);

/* The leaders are finalists' trials. */
static bool check_together(struct final *final, leader_check *check, const struct trial *const *leaders,
                           size_t count, struct error *err)
{
    void **candidates = arena_new(&final->arena, count, sizeof *candidates);
    struct result *results = arena_new(&final->arena, count, sizeof *results);
    for (size_t i = 0; i < count; i++)
        candidates[i] = find_finalist(final, leaders[i])->candidate;
    bool ok = check(final->evaluator, candidates, results, count, err);
    for (size_t i = 0; ok && i < count; i++)
        ok = take_check(final, find_finalist(final, leaders[i]), &results[i], err);
    return ok;
}

static bool check_on_other_data(struct final *final, struct error *err)
{
    if (!final->methods->check_leaders)
        return true;
    const struct trial **leaders = arena_new(&final->arena, final->count, sizeof(void *));
    struct ranking ranking = ranking_of(final->trials, &final->arena);
    size_t count = 0;
    for (const struct finalist *at = final->finalists; at < final->finalists + final->count; at++)
        if (was_checked_elsewhere(final, at)
                ? at == find_finalist(final, ranking.best)
                : at->is_companion || final_checks_thoroughly(at->trial, &ranking))
            leaders[count++] = at->trial;
    if (!check_together(final, final->methods->check_leaders, leaders, count, err))
        return false;
    for (size_t i = 0; final->request->proofs && i < count; i++)
        if (leaders[i]->result.outcome == OUTCOME_OK)
            map_add(&final->request->proofs->checked, proof_key(final, leaders[i]));
    return true;
}

static bool sanitize_leaders(struct final *final, struct error *err)
{
    if (!final->request->sanitizes)
        return true;
    const struct trial *leaders[SANITIZED_LEADERS];
    struct ranking ranking = ranking_of(final->trials, &final->arena);
    size_t count = 0;
    for (size_t rank = 0; rank < ranking.count && count < SANITIZED_LEADERS; rank++) {
        const struct finalist *finalist = find_finalist(final, ranking.order[rank]);
        bool is_new = finalist != NULL;
        for (size_t i = 0; is_new && i < count; i++)
            is_new = leaders[i] != finalist->trial;
        if (is_new)
            leaders[count++] = finalist->trial;
    }
    return check_together(final, final->methods->sanitize, leaders, count, err);
}

static void extend(struct final *final, struct series *series, struct series more)
{
    for (size_t i = 0; i < more.count; i++)
        *ARENA_PUSH(&final->arena, series->samples_ns, series->count) = more.samples_ns[i];
}

/* Variants with the same code and launches share their samples, so that they rank together. */
static void update_estimates(struct final *final)
{
    for (size_t i = 0; i < final->trials->count; i++) {
        struct trial *trial = &final->trials->items[i];
        struct finalist *finalist = trial->result.outcome == OUTCOME_OK ? find_finalist(final, trial) : NULL;
        if (finalist && finalist->windows.count)
            windows_summarise(finalist->windows, final->request->mode.objective, trial, &final->arena);
        else if (finalist && finalist->samples.count)
            trial->final = estimate_median(finalist->samples.samples_ns, finalist->samples.count);
    }
}

static bool keep_windows(struct final *final, struct error *err)
{
    for (size_t i = 0; i < final->last.window_count; i++) {
        const struct window *window = &final->last.windows[i];
        struct windows *kept = &final->finalists[window->racer].windows;
        if (final->request->mode.objective == OBJECTIVE_ENERGY && window->watts <= 0)
            return error_set(err, ERROR_MACHINE, "NVML's energy counter does not move on this GPU");
        *ARENA_PUSH(&final->arena, kept->items, kept->count) = *window;
    }
    return true;
}

static void keep_ceilings(struct final *final)
{
    extend(final, &final->empty, final->last.empty);
    extend(final, &final->copy, final->last.copy);
    for (enum math_unit unit = 0; unit < MATH_UNIT_COUNT; unit++)
        final->peaks[unit] = fmax(final->peaks[unit], final->last.peaks[unit]);
}

static bool run_pass(struct final *final, size_t pass, const struct ranking *ranking, struct error *err)
{
    struct race_entry *entries = arena_new(&final->arena, final->count, sizeof *entries);
    struct race_failure failure;
    for (size_t i = 0; i < final->count; i++) {
        const struct finalist *finalist = &final->finalists[i];
        entries[i] =
            (struct race_entry){finalist->candidate, final->policy->samples(finalist->trial, pass, ranking)};
    }
    if (!final->methods->race(final->evaluator, entries, final->count, final->policy->rounds(pass),
                              &final->last, &failure, err))
        return false;
    if (failure.result.outcome != OUTCOME_OK)
        return eliminate(final, &final->finalists[failure.racer], &failure.result, err);
    for (size_t i = 0; i < final->count; i++)
        extend(final, &final->finalists[i].samples, final->last.racers[i]);
    if (!disturbance_is_seen(&final->disturbance))
        final->disturbance = final->last.disturbance;
    keep_ceilings(final);
    if (!keep_windows(final, err))
        return false;
    update_estimates(final);
    return true;
}

/* Stops at an elimination. */
static bool time_once(struct final *final, struct error *err)
{
    size_t eliminated = final->eliminated;
    final->disturbance = (struct disturbance){0};
    final->empty = final->copy = (struct series){0};
    for (size_t i = 0; i < final->count; i++) {
        final->finalists[i].samples = (struct series){0};
        final->finalists[i].windows = (struct windows){0};
    }
    for (size_t pass = 0; pass < FINAL_PASS_COUNT && final->eliminated == eliminated; pass++) {
        struct ranking ranking = ranking_of(final->trials, &final->arena);
        if (final->policy->needs_pass(pass, &ranking) && !run_pass(final, pass, &ranking, err))
            return false;
    }
    return true;
}

static bool is_disturbed(const struct final *final)
{
    return disturbance_is_seen(&final->disturbance);
}

/* Starts again if the GPU was throttled or shared. Stops at an elimination. */
static bool time_finalists(struct final *final, struct error *err)
{
    size_t eliminated = final->eliminated;
    for (int attempt = 0; attempt < TIMING_ATTEMPTS; attempt++) {
        if (!time_once(final, err))
            return false;
        if (final->eliminated != eliminated || !is_disturbed(final))
            break;
    }
    return true;
}

static uint64_t winner_check_ns(const struct final *final, const struct trial *winner)
{
    struct proofs *proofs = final->request->proofs;
    if (!proofs)
        return WINNER_CHECK_NS;
    return map_add(&proofs->crowned, proof_key(final, winner)) ? FIRST_WIN_CHECK_NS : LATER_WIN_CHECK_NS;
}

/* Takes the finalists in the order in which they would win, until one passes. */
static bool check_winner(struct final *final, struct error *err)
{
    size_t eliminated = 0;
    do {
        eliminated = final->eliminated;
        const struct trial *best = ranking_of(final->trials, &final->arena).best;
        if (!best)
            return true;
        /* A slow kernel gets time for a few launches, up to a second. */
        uint64_t time_ns =
            MAX(winner_check_ns(final, best), (uint64_t)fmin(4 * trial_time_ns(best), (double)SECOND_NS));
        if (!recheck(final, find_finalist(final, best), WINNER_REPEATS, time_ns, err))
            return false;
    } while (final->eliminated != eliminated);
    return true;
}

/* Each step runs only if no finalist has been eliminated in those before it. */
static bool run_steps(struct final *final, struct error *err)
{
    enum { STEP_COUNT = 5 };
    typedef bool step(struct final *, struct error *);
    static step *const usual[STEP_COUNT] = {check_finalists, check_on_other_data, time_finalists,
                                            check_winner, sanitize_leaders};
    /* Who meets the other data then depends on who wins. */
    static step *const brief[STEP_COUNT] = {check_finalists, time_finalists, check_on_other_data,
                                            check_winner, sanitize_leaders};
    step *const *steps = final->request->proofs ? brief : usual;
    size_t eliminated = final->eliminated;
    if (!choose_finalists(final, err))
        return false;
    for (size_t i = 0; i < STEP_COUNT && final->count && final->eliminated == eliminated; i++)
        if (!steps[i](final, err))
            return false;
    return true;
}

static bool load_new_data(struct final *final, struct error *err)
{
    struct ranking ranking = ranking_of(final->trials, &final->arena);
    uint64_t seed = final->request->search_seed + final_affords_new_data(&ranking);
    struct result failure;
    if (!final->methods->load(final->evaluator, seed, &failure, err))
        return false;
    return failure.outcome == OUTCOME_OK || reference_error(&failure, " on the final round's new data", err);
}

static bool decide(struct final *final, struct error *err)
{
    size_t eliminated = 0;
    if (!load_new_data(final, err))
        return false;
    do {
        eliminated = final->eliminated;
        if (!run_steps(final, err))
            return false;
    } while (final->eliminated != eliminated);
    return true;
}

static struct ceilings find_ceilings(struct final *final)
{
    struct ceilings ceilings = {.floor_ns = series_median(final->empty)};
    double copy_ns = series_median(final->copy);
    const struct trial *best = ranking_of(final->trials, &final->arena).best;
    if (copy_ns > 0)
        ceilings.bytes_per_ns = final->last.copy_bytes / copy_ns;
    if (best && final->methods->math_unit)
        ceilings.unit = final->methods->math_unit(final->evaluator, find_finalist(final, best)->candidate);
    ceilings.flops_per_ns = final->peaks[ceilings.unit];
    return ceilings;
}

static void note_disturbance(struct final *final, struct final_report *report)
{
    warn_of_disturbance(&final->disturbance, TIMING_ATTEMPTS, &report->warnings, final->request->arena);
    for (size_t i = 0; i < final->trials->count; i++)
        if (final->trials->items[i].final.samples)
            final->trials->items[i].result.disturbed = true;
}

bool final_round(const struct final_request *request, struct trials *trials, struct final_report *report,
                 struct error *err)
{
    struct final final = {
        .request = request,
        .policy = final_policy_for(request->mode.timing, request->proofs != NULL),
        .methods = request->evaluator.methods,
        .evaluator = request->evaluator.self,
        .trials = trials,
    };
    bool ok = decide(&final, err);
    *report = (struct final_report){.disturbed = is_disturbed(&final)};
    if (ok && final.count) {
        report->ceilings = find_ceilings(&final);
        if (report->disturbed)
            note_disturbance(&final, report);
    }
    release_finalists(&final);
    arena_free(&final.arena);
    return ok;
}
