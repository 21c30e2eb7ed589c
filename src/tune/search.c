/* The loop: keep the compilers fed, and give the GPU whichever variant is ready first. */
#include "base/clock.h"
#include "tune/proposer.h"

#include <string.h>

enum { PENDING_LIMIT = 1024, SPARE_IMAGES = 128, SPARE_CHOICES = 2 };

struct search {
    struct tuning *tuning;
    struct proposer *proposer;
    struct candidate *pending[PENDING_LIMIT];
    size_t pending_count;
    uint64_t begun;
    bool drained; /* nothing more will be proposed */
};

static bool save(struct tuning *tuning)
{
    struct session *session = tuning->session;
    return !session->store ||
           store_save_trials(session->store, tuning->run, &session->spec->bundle, tuning->err);
}

static void settle(struct search *search, struct candidate *candidate)
{
    struct tuning *tuning = search->tuning;
    struct run *run = tuning->run;
    struct trial *trial = ARENA_PUSH(tuning->arena, run->trials.items, run->trials.count);
    *trial = candidate->trial;
    trial->found_ns = clock_ns() - tuning->started_ns;
    bool passed = trial->result.outcome == OUTCOME_OK;
    if (passed && tuning->session->worker)
        tuning->best_ns = fmin(tuning->best_ns, trial->result.cost);
    if (trial->result.execution.low && !map_find(&tuning->executions, trial->result.execution, NULL))
        map_put(&tuning->executions, trial->result.execution, run->trials.count - 1);
    proposer_tell(search->proposer, trial);
    candidate_free(tuning, candidate);
}

static bool recall(struct tuning *tuning, struct trial *trial, bool *known)
{
    const struct session *session = tuning->session;
    size_t index = 0;
    *known = trial->result.outcome != OUTCOME_OK;
    if (!*known && map_find(&tuning->failed_points, key_of_number(trial->point), &index)) {
        trial->result = tuning->failed_stand_ins[index].result;
        *known = true;
    }
    if (*known || !session->store || session->settings->fresh)
        return true;
    struct result stored;
    if (!store_find_result(session->store, trial->key, tuning->arena, &stored, known, tuning->err))
        return false;
    /* More patience may change a time-out. */
    *known = *known && (stored.outcome != OUTCOME_TIMED_OUT ||
                        stored.metrics[METRIC_TIME_LIMIT_NS] >= (double)session->settings->timeout_ns);
    trial->result = *known ? stored : trial->result;
    return true;
}

static bool begin(struct search *search, uint64_t point)
{
    struct tuning *tuning = search->tuning;
    struct candidate *candidate =
        candidate_new(tuning, space_values(tuning->instance->space, point, tuning->arena));
    bool known = false;
    if (!candidate)
        return false;
    search->begun++;
    candidate->trial.point = point;
    candidate->trial.is_baseline = point == tuning->instance->baseline;
    if (candidate->trial.is_baseline)
        tuning->baseline_key = candidate->trial.key;
    bool ok = recall(tuning, &candidate->trial, &known);
    if (ok && known) {
        settle(search, candidate);
        return true;
    }
    compilation_add_variant(&candidate->order, tuning->session->pool, &candidate->variant);
    search->pending[search->pending_count++] = candidate;
    return ok;
}

static bool has_room(const struct search *search)
{
    struct pool *pool = search->tuning->session->pool;
    struct pool_counts counts = pool_count(pool);
    size_t compilers = pool_size(pool);
    /* A strategy that learns chooses better the fewer results it is owed. */
    if (proposer_learns(search->proposer))
        return counts.backlog <= compilers &&
               search->pending_count < MIN(PENDING_LIMIT, counts.backlog + SPARE_CHOICES);
    /* The queue must last while the GPU starts, or runs one slow variant. */
    return search->pending_count < PENDING_LIMIT &&
           (search->pending_count < compilers || counts.held < 4 * compilers + SPARE_IMAGES);
}

static bool is_over_budget(const struct search *search)
{
    return tuning_spent(search->tuning) >= 1;
}

static bool propose(struct search *search)
{
    uint64_t limit = search->tuning->session->settings->max_evals, point = 0;
    while (!search->drained && (!search->pending_count || has_room(search))) {
        bool found = !(search->begun && is_over_budget(search)) && (!limit || search->begun < limit);
        if (!interrupt_check(search->tuning->err) ||
            (found && !proposer_ask(search->proposer, &point, &found)) || (found && !begin(search, point)))
            return false;
        search->drained = !found;
        if (search->begun % 256 == 0)
            tuning_report(search->tuning);
    }
    return true;
}

static bool measure(struct tuning *tuning, struct candidate *candidate)
{
    struct trial *trial = &candidate->trial;
    struct key execution = trial->result.execution;
    size_t twin = 0;
    if (map_find(&tuning->executions, execution, &twin)) {
        trial->result = tuning->run->trials.items[twin].result;
        return true;
    }
    const struct trial_request request = {
        .variant = candidate->variant, .timed = true, .best_ns = tuning->best_ns};
    struct result compiled = trial->result;
    if (!worker_trial(tuning->session->worker, &request, tuning->arena, &trial->result, tuning->err))
        return false;
    /* A worker that died reported nothing of the code. */
    trial->result.registers = MAX(trial->result.registers, compiled.registers);
    trial->result.static_shared_bytes = compiled.static_shared_bytes;
    trial->result.local_bytes = compiled.local_bytes;
    trial->result.execution = execution;
    tuning->run->effort.measured++;
    return true;
}

/* Those beyond one for each compiler were chosen blindly, and a model can do better. */
static void withdraw_pending(struct search *search)
{
    for (; search->pending_count > search->tuning->run->effort.compilers; search->begun--) {
        struct candidate *candidate = search->pending[--search->pending_count];
        proposer_withdraw(search->proposer, candidate->trial.point);
        candidate_free(search->tuning, candidate);
        search->drained = false;
    }
}

static bool finish(struct search *search, struct candidate *candidate)
{
    struct tuning *tuning = search->tuning;
    struct trial *trial = &candidate->trial;
    bool ok = candidate_inspect(tuning, candidate);
    bool runs = ok && trial->result.outcome == OUTCOME_OK && tuning->session->worker;
    if (ok && trial->is_baseline)
        warn_of_symbols(tuning, candidate);
    if (runs && !tuning->loaded)
        ok = reference_load(tuning, tuning->session->settings->seed);
    if (!ok || (runs && !tuning->loaded) || (runs && !measure(tuning, candidate))) {
        candidate_free(tuning, candidate);
        return ok && !tuning->loaded;
    }
    /* Compile failures are the cache's to remember, and memory may be free another time. */
    trial->is_new = trial->result.outcome != OUTCOME_COMPILE_FAILED &&
                    !(runs && trial->result.outcome == OUTCOME_SKIPPED);
    settle(search, candidate);
    if (proposer_changes_course(search->proposer))
        withdraw_pending(search);
    return !runs || save(tuning);
}

/* The baseline goes first: it sets the pace for dropping losers, and its faults are the space file's. */
static struct candidate *take_ready(struct search *search)
{
    for (size_t i = 0; i < search->pending_count; i++) {
        struct candidate *candidate = search->pending[i];
        if (compilation_is_ready(&candidate->order, search->tuning->session->pool)) {
            memmove(&search->pending[i], &search->pending[i + 1],
                    (--search->pending_count - i) * sizeof(void *));
            return candidate;
        }
        if (candidate->trial.is_baseline)
            break;
    }
    return NULL;
}

static bool is_finished(const struct search *search)
{
    return !search->pending_count || (is_over_budget(search) && !search->pending[0]->trial.is_baseline);
}

static bool loop(struct search *search)
{
    struct tuning *tuning = search->tuning;
    while (tuning->reference_failure.outcome == OUTCOME_OK) {
        if (!propose(search))
            return false;
        if (is_finished(search))
            break;
        struct candidate *ready = take_ready(search);
        tuning_enter(tuning, ready ? PHASE_MEASURING : PHASE_COMPILING);
        if (!(ready ? finish(search, ready) : pool_wait(tuning->session->pool, tuning->err)))
            return false;
        tuning_report(tuning);
    }
    return true;
}

bool search_run(struct tuning *tuning)
{
    struct search search = {.tuning = tuning, .proposer = proposer_new(tuning)};
    bool ok = loop(&search);
    tuning->run->method.strategy = proposer_strategy(search.proposer);
    for (size_t i = 0; i < search.pending_count; i++)
        candidate_free(tuning, search.pending[i]);
    proposer_free(search.proposer);
    if (tuning->reference_failure.outcome != OUTCOME_OK) {
        tuning->run->trials.items = NULL;
        tuning->run->trials.count = 0;
        tuning->best_ns = INFINITY;
        map_free(&tuning->executions);
    }
    return ok;
}
