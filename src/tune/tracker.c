#include "tune/tracker.h"

#include "base/clock.h"

#include <math.h>
#include <string.h>

struct tracker tracker_start(uint64_t started_ns, uint64_t budget_ns, struct observer observer)
{
    return (struct tracker){
        .best_ns = INFINITY,
        .observer = observer,
        .budget_ns = budget_ns,
        .started_ns = started_ns,
        .search_started_ns = clock_ns(),
        .phase_started_ns = started_ns,
        .phase = PHASE_START,
    };
}

struct tracker tracker_simulate(const uint64_t *now_ns, uint64_t budget_ns)
{
    return (struct tracker){.best_ns = INFINITY, .simulated_ns = now_ns, .budget_ns = budget_ns};
}

uint64_t tracker_now_ns(const struct tracker *tracker)
{
    return tracker->simulated_ns ? *tracker->simulated_ns : clock_ns();
}

void tracker_enter(struct tracker *tracker, enum phase phase)
{
    uint64_t now = tracker_now_ns(tracker);
    tracker->phase_ns[tracker->phase] += now - tracker->phase_started_ns;
    tracker->phase_started_ns = now;
    tracker->phase = phase;
}

void tracker_pause(struct tracker *tracker)
{
    tracker_enter(tracker, tracker->phase);
}

void tracker_resume(struct tracker *tracker)
{
    const uint64_t pause_ns = tracker_now_ns(tracker) - tracker->phase_started_ns;
    tracker->started_ns += pause_ns;
    tracker->search_started_ns += pause_ns;
    tracker->phase_started_ns += pause_ns;
}

void tracker_allow(struct tracker *tracker, uint64_t budget_ns)
{
    tracker->search_started_ns = tracker_now_ns(tracker);
    tracker->budget_ns = budget_ns;
}

double tracker_spent(const struct tracker *tracker)
{
    return (double)(tracker_now_ns(tracker) - tracker->search_started_ns) / (double)tracker->budget_ns;
}

double tracker_left_ns(const struct tracker *tracker)
{
    return (1 - tracker_spent(tracker)) * (double)tracker->budget_ns;
}

uint64_t tracker_elapsed_ns(const struct tracker *tracker)
{
    return tracker_now_ns(tracker) - tracker->started_ns;
}

void tracker_report(const struct tracker *tracker)
{
    if (!tracker->observer.report)
        return;
    double by_variants = tracker->total ? (double)tracker->done / (double)tracker->total : 0;
    const struct progress progress = {
        .phase = tracker->phase,
        .shape = tracker->shape,
        .shape_count = tracker->shape_count,
        .done = tracker->done,
        .total = tracker->total,
        .fraction = fmin(1, fmax(tracker_spent(tracker), by_variants)),
        .elapsed_ns = tracker_now_ns(tracker) - tracker->search_started_ns,
        .best_ns = tracker->best_ns,
    };
    tracker->observer.report(tracker->observer.listener, &progress);
}

void tracker_finish(struct tracker *tracker, struct effort *effort)
{
    tracker_enter(tracker, tracker->phase);
    memcpy(effort->phase_ns, tracker->phase_ns, sizeof effort->phase_ns);
    effort->wall_ns = tracker->phase_started_ns - tracker->started_ns;
}
