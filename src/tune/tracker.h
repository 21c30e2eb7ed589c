/* Keeps a run's clock: how much of the budget is spent, where the time went, and what to show as progress. */
#ifndef TUNE_TRACKER_H
#define TUNE_TRACKER_H

#include "core/run.h"

struct observer {
    void (*report)(void *listener, const struct progress *progress); /* may be null */
    void *listener;
};

struct tracker {
    /* Whoever learns these sets them. */
    uint64_t shape, shape_count; /* from one; zero if there is only one */
    uint64_t done, total;        /* variants; the total is zero if unknown */
    double best_ns;

    struct observer observer;
    const uint64_t *simulated_ns; /* null for the real clock */
    uint64_t budget_ns;
    uint64_t started_ns, search_started_ns, phase_started_ns;
    enum phase phase;
    uint64_t phase_ns[PHASE_COUNT];
};

/* The budget counts from now. The time since `started_ns` counts as start-up. */
struct tracker tracker_start(uint64_t started_ns, uint64_t budget_ns, struct observer observer);
/* On a clock that the caller moves, and that starts at zero. */
struct tracker tracker_simulate(const uint64_t *now_ns, uint64_t budget_ns);
uint64_t tracker_now_ns(const struct tracker *tracker);
void tracker_enter(struct tracker *tracker, enum phase phase);
/* The time between these two does not count. */
void tracker_pause(struct tracker *tracker);
void tracker_resume(struct tracker *tracker);
/* Starts the budget again. */
void tracker_allow(struct tracker *tracker, uint64_t budget_ns);
/* The share of the budget that is spent. */
double tracker_spent(const struct tracker *tracker);
double tracker_left_ns(const struct tracker *tracker);
uint64_t tracker_elapsed_ns(const struct tracker *tracker);
void tracker_report(const struct tracker *tracker);
/* Writes the wall time and its phases. */
void tracker_finish(struct tracker *tracker, struct effort *effort);

#endif
