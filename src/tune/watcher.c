#include "tune/watcher.h"

#include "base/clock.h"

#include <stdlib.h>

/* The search runs this many times as long as a look took, before the next. */
enum { WORK_BETWEEN_LOOKS = 30 };
static const uint64_t LONGEST_GAP_NS = SECOND_NS / 2;
static const double QUICK_NS = 10e6, DRIFT = 1.15, TIMER_NOISE_NS = 1500;

static bool depends_on_time(const struct result *result)
{
    return result->outcome == OUTCOME_OK || result->outcome == OUTCOME_TIMED_OUT;
}

static void judge(struct watcher *watcher, size_t position, bool is_disturbed)
{
    struct trial *trial = &watcher->trials->items[position];
    trial->result.disturbed |= is_disturbed && depends_on_time(&trial->result);
    if (!trial->is_unvouched && !trial->result.disturbed)
        return;
    trial->is_unvouched = false;
    trial->is_new = true;
    history_note_change(&watcher->request->history, position);
}

static void release_known(struct watcher *watcher)
{
    const struct evaluator *evaluator = &watcher->request->evaluator;
    if (watcher->known)
        evaluator->methods->release(evaluator->self, watcher->known);
    watcher->known = NULL;
}

/* Every variant with the same code and launches shares the failure. */
static void blame_known(struct watcher *watcher, const struct result *failure)
{
    for (size_t i = 0; i < watcher->trials->count; i++) {
        struct trial *trial = &watcher->trials->items[i];
        if (!key_equal(trial->result.execution, watcher->known_execution))
            continue;
        result_add_check(&trial->result, failure);
        trial->is_new = true;
        history_note_change(&watcher->request->history, i);
    }
    release_known(watcher);
}

static bool is_slower(double slow_ns, double fast_ns)
{
    return slow_ns > DRIFT * fast_ns + TIMER_NOISE_NS;
}

enum sight { SIGHT_QUIET, SIGHT_DISTURBED, SIGHT_FASTER };

static bool glance(struct watcher *watcher, enum sight *sight, double *known_ns, struct error *err)
{
    const struct evaluator *evaluator = &watcher->request->evaluator;
    struct watch_reply reply = {0};
    struct result failure;
    if (!evaluator->methods->watch(evaluator->self, watcher->known, &reply, &failure, err))
        return false;
    if (failure.outcome != OUTCOME_OK && watcher->known)
        blame_known(watcher, &failure);
    if (reply.disturbance.is_power_capped)
        reply.disturbance.throttle = NULL;
    *known_ns = reply.known_ns;
    *sight = SIGHT_QUIET;
    if (disturbance_is_seen(&reply.disturbance) ||
        (watcher->known && is_slower(*known_ns, watcher->known_ns)))
        *sight = SIGHT_DISTURBED;
    else if (watcher->known && is_slower(watcher->known_ns, *known_ns))
        *sight = SIGHT_FASTER;
    return true;
}

static bool look(struct watcher *watcher, struct error *err)
{
    uint64_t start_ns = clock_ns();
    enum sight sight = SIGHT_QUIET;
    double known_ns = 0;
    if (!glance(watcher, &sight, &known_ns, err))
        return false;
    /* One bad glance may be a hiccup. */
    if (sight != SIGHT_QUIET && !watcher->is_disturbed && !glance(watcher, &sight, &known_ns, err))
        return false;
    if (sight == SIGHT_FASTER) {
        watcher->known_ns = known_ns;
        watcher->vouched_count = 0;
    }
    for (size_t i = watcher->vouched_count; i < watcher->timed_count; i++)
        judge(watcher, watcher->timed[i], sight != SIGHT_QUIET);
    watcher->vouched_count = watcher->timed_count;
    watcher->is_disturbed = sight == SIGHT_DISTURBED;
    watcher->next_look_ns = clock_ns() + MIN(WORK_BETWEEN_LOOKS * (clock_ns() - start_ns), LONGEST_GAP_NS);
    return true;
}

bool watcher_note(struct watcher *watcher, size_t position, void **candidate, struct error *err)
{
    const struct result *result = &watcher->trials->items[position].result;
    if (!watcher->request->evaluator.methods->watch)
        return true;
    /* The search before this one has just looked. */
    if (!watcher->timed_count && (watcher->request->shapes || watcher->request->only))
        watcher->next_look_ns = clock_ns() + LONGEST_GAP_NS;
    watcher->timed = memory_grow(watcher->timed, watcher->timed_count, sizeof position);
    watcher->timed[watcher->timed_count++] = position;
    watcher->trials->items[position].is_unvouched = depends_on_time(result);
    if (watcher->is_disturbed)
        judge(watcher, position, true);
    if (!watcher->known && *candidate && result_cost(result) < QUICK_NS) {
        watcher->known = *candidate;
        watcher->known_execution = result->execution;
        watcher->known_ns = result->cost;
        *candidate = NULL;
    }
    return clock_ns() < watcher->next_look_ns || look(watcher, err);
}

bool watcher_finish(struct watcher *watcher, struct error *err)
{
    return watcher->vouched_count == watcher->timed_count || look(watcher, err);
}

void watcher_free(struct watcher *watcher)
{
    release_known(watcher);
    free(watcher->timed);
}
