/* Points that earlier runs of the space make worth trying first. */
#ifndef TUNE_WARM_START_H
#define TUNE_WARM_START_H

#include "search/space.h"
#include "tune/history.h"

struct points {
    uint64_t *items;
    size_t count;
};

struct warm_start {
    const struct history *history;
    const struct space *space;
    uint64_t baseline;
    struct key baseline_key; /* its result key; zero if it is not in this shard */
    struct arena *arena;     /* for the points */
};

/* Each of these appends to the points. Some may repeat. */

/* All that shards have tried under this run's conditions, lowest cost first. */
bool warm_start_from_shards(const struct warm_start *start, struct points *points, struct error *err);
/* All that is stored for this task, and the leaders of a few other tasks. */
bool warm_start_from_runs(const struct warm_start *start, struct points *points, struct error *err);

#endif
