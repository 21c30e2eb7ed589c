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
    uint64_t done, total; /* variants; the total is zero if unknown */
    double best_ns;

    struct observer observer;
    uint64_t budget_ns;
    uint64_t started_ns, search_started_ns, phase_started_ns;
    enum phase phase;
    uint64_t phase_ns[PHASE_COUNT];
};

/* The budget counts from now. The time since `started_ns` counts as start-up. */
struct tracker tracker_start(uint64_t started_ns, uint64_t budget_ns, struct observer observer);
void tracker_enter(struct tracker *tracker, enum phase phase);
/* The share of the budget that is spent. */
double tracker_spent(const struct tracker *tracker);
uint64_t tracker_elapsed_ns(const struct tracker *tracker);
void tracker_report(const struct tracker *tracker);
/* Writes the wall time and its phases. */
void tracker_finish(struct tracker *tracker, struct effort *effort);

#endif
