#include "tune/search.h"

#include "tune/proposer.h"
#include "tune/watcher.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PENDING_LIMIT = 1024, PROPOSALS_BETWEEN_REPORTS = 256 };

/* A variant that has been proposed, and has no result yet. */
struct pending {
    struct trial trial;
    void *candidate;
    uint64_t started_ns;
};

struct search {
    const struct search_request *request;
    const struct evaluator_methods *methods;
    void *evaluator;
    struct forecast *forecast;
    struct proposer *proposer;
    struct trials *trials;
    struct search_report *report;

    struct pending *pending[PENDING_LIMIT]; /* in the order proposed */
    size_t pending_count;
    uint64_t proposed;
    bool is_drained; /* nothing more will be proposed */
    bool is_loaded;
    double best_cost;
    uint64_t measuring_ns; /* of all the variants measured */
    struct watcher watcher;
    struct map executions; /* from an execution key to the first trial that had it */
};

static void discard(struct search *search, struct pending *pending)
{
    if (pending->candidate)
        search->methods->release(search->evaluator, pending->candidate);
    free(pending);
}

static void take_in(struct search *search, size_t position)
{
    struct tracker *tracker = search->request->tracker;
    const struct trial *trial = &search->trials->items[position];
    struct key execution = trial->result.execution;
    if (execution.low && !map_find(&search->executions, execution, NULL))
        map_put(&search->executions, execution, position);
    tracker->done = search->trials->count;
    if (!search->request->evaluator.only_builds && result_cost(&trial->result) < search->best_cost) {
        search->best_cost = trial->result.cost;
        tracker->best_ns = trial_time_ns(trial);
    }
}

static void record(struct search *search, struct trial *trial)
{
    trial->found_ns = tracker_elapsed_ns(search->request->tracker);
    trials_add(search->trials, search->request->arena, trial);
    proposer_tell(search->proposer, trial);
    take_in(search, search->trials->count - 1);
}

/* Finds a result that takes no work: a skip, a failure known beforehand, or a stored result. */
static bool recall(struct search *search, struct trial *trial, bool *found, struct error *err)
{
    const struct known_failures *known = search->request->known;
    size_t index = 0;
    *found = true;
    if (trial->result.outcome != OUTCOME_OK)
        return true;
    if (known && map_find(&known->by_point, key_of_number(trial->point), &index)) {
        trial->result = known->trials.items[index].result;
        trial->advice = known->trials.items[index].advice;
        return true;
    }
    return history_recall(&search->request->history, trial, search->request->arena, found, err);
}

static void start_build(struct search *search, struct pending *pending)
{
    if (search->methods->doubt_build && forecast_doubts_build(search->forecast, pending->trial.point))
        search->methods->doubt_build(search->evaluator, pending->candidate);
    search->methods->start_build(search->evaluator, pending->candidate);
    pending->started_ns = tracker_now_ns(search->request->tracker);
    search->pending[search->pending_count++] = pending;
}

static bool begin(struct search *search, uint64_t point, struct error *err)
{
    struct pending *pending = memory_new(1, sizeof *pending);
    struct trial *trial = &pending->trial;
    bool is_known = false;
    trial->point = point;
    trial->is_baseline = search->request->has_baseline && point == search->request->baseline;
    pending->candidate = search->methods->prepare(search->evaluator, trial, err);
    if (!pending->candidate || !recall(search, trial, &is_known, err)) {
        discard(search, pending);
        return false;
    }
    if (!is_known && proposer_rules_out(search->proposer, trial)) {
        discard(search, pending);
        return true;
    }
    search->proposed++;
    if (trial->is_baseline)
        proposer_note_baseline(search->proposer, trial->key);
    if (is_known) {
        record(search, trial);
        discard(search, pending);
    } else {
        start_build(search, pending);
    }
    return true;
}

static bool has_room(const struct search *search)
{
    if (!search->pending_count)
        return true;
    return search->pending_count < PENDING_LIMIT &&
           search->methods->has_room(search->evaluator, search->pending_count,
                                     proposer_learns(search->proposer));
}

static bool is_over_budget(const struct search *search)
{
    return tracker_spent(search->request->tracker) >= 1;
}

/* However short the budget, one variant is tried. */
static bool may_propose(const struct search *search)
{
    uint64_t limit = search->request->settings->max_evals;
    if (limit && search->proposed >= limit)
        return false;
    return !search->proposed || !is_over_budget(search);
}

static void set_clock(struct search *search)
{
    const struct search_request *request = search->request;
    const double each_ns = (double)search->measuring_ns / (double)MAX(search->report->measured, 1);
    if (request->settings->budget_ns != NO_BUDGET)
        forecast_set_clock(search->forecast, tracker_left_ns(request->tracker),
                           each_ns * (double)request->evaluator.builders);
}

static struct pending *take_pending(struct search *search, size_t index)
{
    struct pending *pending = search->pending[index];
    search->pending_count--;
    memmove(&search->pending[index], &search->pending[index + 1],
            (search->pending_count - index) * sizeof(void *));
    return pending;
}

/* Only a strategy that learns can put the builder to better use. */
static void stop_hopeless_builds(struct search *search)
{
    if (!search->methods->stop_build || !proposer_learns(search->proposer) || search->is_drained)
        return;
    const uint64_t now_ns = tracker_now_ns(search->request->tracker);
    for (size_t i = search->pending_count; i-- > 0;) {
        struct pending *pending = search->pending[i];
        if (pending->trial.is_baseline || search->methods->is_built(search->evaluator, pending->candidate) ||
            !forecast_is_too_slow(search->forecast, pending->trial.point,
                                  (double)(now_ns - pending->started_ns)))
            continue;
        search->methods->stop_build(search->evaluator, pending->candidate);
        discard(search, take_pending(search, i));
        search->proposed--;
    }
}

static bool propose(struct search *search, struct error *err)
{
    set_clock(search);
    stop_hopeless_builds(search);
    while (!search->is_drained && has_room(search)) {
        uint64_t point = 0;
        bool found = false;
        if (!context_check(search->request->context, err))
            return false;
        if (may_propose(search) && !proposer_ask(search->proposer, &point, &found, err))
            return false;
        if (found && !begin(search, point, err))
            return false;
        search->is_drained = !found;
        if (search->proposed % PROPOSALS_BETWEEN_REPORTS == 0)
            tracker_report(search->request->tracker);
    }
    return true;
}

static bool has_lost_reference(const struct search *search)
{
    return search->report->reference_failure.outcome != OUTCOME_OK;
}

/* The data is loaded only when a variant needs it, so a rerun that finds every result stored loads nothing.
 */
static bool load_once(struct search *search, struct error *err)
{
    if (search->is_loaded)
        return true;
    search->is_loaded = true;
    return search->methods->load(search->evaluator, search->request->settings->seed,
                                 &search->report->reference_failure, err);
}

static bool measure(struct search *search, struct pending *pending, struct error *err)
{
    struct result *result = &pending->trial.result;
    size_t twin = 0;
    if (map_find(&search->executions, result->execution, &twin)) {
        *result = search->trials->items[twin].result;
        return true;
    }
    search->report->measured++;
    const uint64_t start_ns = tracker_now_ns(search->request->tracker);
    bool ok = search->methods->measure(search->evaluator, pending->candidate, search->best_cost, result, err);
    search->measuring_ns += tracker_now_ns(search->request->tracker) - start_ns;
    return ok;
}

/* Those beyond one for each builder were chosen at random, and the model can do better. */
static void withdraw_surplus(struct search *search)
{
    while (search->pending_count > search->request->evaluator.builders) {
        struct pending *pending = search->pending[--search->pending_count];
        proposer_withdraw(search->proposer, pending->trial.point);
        discard(search, pending);
        search->proposed--;
        search->is_drained = false;
    }
}

static bool is_worth_keeping(const struct search *search, enum outcome outcome, bool was_run)
{
    if (outcome == OUTCOME_COMPILE_FAILED) /* the cache remembers those of kernels */
        return search->trials->are_programs;
    /* A variant that is skipped on the GPU lacked memory, which may be free another time. */
    return !(was_run && outcome == OUTCOME_SKIPPED);
}

static bool finish(struct search *search, struct pending *pending, struct error *err)
{
    struct trial *trial = &pending->trial;
    if (proposer_rules_out(search->proposer, trial))
        return true;
    if (!search->methods->finish_build(search->evaluator, pending->candidate, trial, err))
        return false;
    bool runs = trial->result.outcome == OUTCOME_OK && !search->request->evaluator.only_builds;
    if (runs) {
        if (!load_once(search, err))
            return false;
        if (has_lost_reference(search))
            return true;
        if (!measure(search, pending, err))
            return false;
    }
    trial->is_new = is_worth_keeping(search, trial->result.outcome, runs);
    record(search, trial);
    search->is_drained &= !proposer_learns(search->proposer);
    if (proposer_review_pace(search->proposer))
        withdraw_surplus(search);
    return !runs || (watcher_note(&search->watcher, search->trials->count - 1, &pending->candidate, err) &&
                     history_save_trials_if_due(&search->request->history, err));
}

/* The baseline goes first: it sets the pace for dropping losers, and its faults are the space file's. */
static struct pending *take_built(struct search *search)
{
    for (size_t i = 0; i < search->pending_count; i++) {
        struct pending *pending = search->pending[i];
        if (search->methods->is_built(search->evaluator, pending->candidate))
            return take_pending(search, i);
        if (pending->trial.is_baseline)
            break;
    }
    return NULL;
}

static bool finish_one_or_wait(struct search *search, struct error *err)
{
    struct pending *built = take_built(search);
    tracker_enter(search->request->tracker, built ? PHASE_MEASURING : PHASE_COMPILING);
    if (!built)
        return search->methods->wait(search->evaluator, err);
    bool ok = finish(search, built, err);
    discard(search, built);
    return ok;
}

static bool is_finished(const struct search *search)
{
    if (!search->pending_count)
        return true;
    return is_over_budget(search) && !search->pending[0]->trial.is_baseline;
}

static bool loop(struct search *search, struct error *err)
{
    while (!has_lost_reference(search)) {
        if (!propose(search, err))
            return false;
        if (!search->pending_count && may_propose(search) && proposer_reconsider(search->proposer)) {
            search->is_drained = false;
            continue;
        }
        if (is_finished(search))
            break;
        if (!finish_one_or_wait(search, err))
            return false;
        tracker_report(search->request->tracker);
    }
    return true;
}

static bool build_anew(struct search *search, struct pending *pending, struct error *err)
{
    pending->candidate = search->methods->prepare(search->evaluator, &pending->trial, err);
    if (!pending->candidate)
        return false;
    search->methods->start_build(search->evaluator, pending->candidate);
    while (!search->methods->is_built(search->evaluator, pending->candidate))
        if (!search->methods->wait(search->evaluator, err))
            return false;
    return search->methods->finish_build(search->evaluator, pending->candidate, &pending->trial, err);
}

/* A twin comes after the trial that it took its result from, and so takes the new one. */
static bool measure_again(struct search *search, size_t position, struct error *err)
{
    struct trial *trial = &search->trials->items[position];
    struct pending *pending = memory_new(1, sizeof *pending);
    struct result *result = &pending->trial.result;
    size_t first = position;
    pending->trial.point = trial->point;
    map_find(&search->executions, trial->result.execution, &first);
    bool ok = first != position || build_anew(search, pending, err);
    if (first != position)
        *result = search->trials->items[first].result;
    else if (ok && result->outcome == OUTCOME_OK)
        ok = search->methods->measure(search->evaluator, pending->candidate, search->best_cost, result, err);
    if (ok && is_worth_keeping(search, result->outcome, true)) {
        trial->result = *result;
        trial->is_new = true;
        search->best_cost = fmin(search->best_cost, result_cost(result));
        history_note_change(&search->request->history, position);
        ok = watcher_note(&search->watcher, position, &pending->candidate, err);
    }
    discard(search, pending);
    return ok;
}

/* Once, and only while the GPU is quiet. */
static bool measure_disturbed_again(struct search *search, struct error *err)
{
    if (!watcher_finish(&search->watcher, err))
        return false;
    for (size_t i = 0; i < search->trials->count; i++) {
        const struct result *result = &search->trials->items[i].result;
        if (search->watcher.is_disturbed || is_over_budget(search))
            break;
        if (result->disturbed && result->outcome != OUTCOME_CRASHED && !measure_again(search, i, err))
            return false;
    }
    return watcher_finish(&search->watcher, err);
}

bool search_run(const struct search_request *request, struct trials *trials, struct search_report *report,
                struct error *err)
{
    struct search search = {
        .request = request,
        .methods = request->evaluator.methods,
        .evaluator = request->evaluator.self,
        .forecast = forecast_new(request->space),
        .trials = trials,
        .report = report,
        .proposed = trials->count,
        .best_cost = INFINITY,
        .watcher = {.request = request, .trials = trials},
    };
    *report = (struct search_report){0};
    search.proposer = proposer_new(request, trials, search.forecast);
    request->tracker->best_ns = INFINITY;
    for (size_t i = 0; i < trials->count; i++)
        take_in(&search, i);
    bool ok = loop(&search, err) && measure_disturbed_again(&search, err);
    /* What is finished is saved even after an error, which it must not replace. */
    ok = history_save_new_results(&request->history, ok ? err : &(struct error){0}) && ok;
    watcher_free(&search.watcher);
    report->strategy = proposer_strategy(search.proposer);
    for (size_t i = 0; i < search.pending_count; i++)
        discard(&search, search.pending[i]);
    proposer_free(search.proposer);
    forecast_free(search.forecast);
    map_free(&search.executions);
    return ok;
}
