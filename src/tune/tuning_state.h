/* What tuning.c and conclusion.c share. */
#ifndef TUNE_TUNING_STATE_H
#define TUNE_TUNING_STATE_H

#include "tune/kernel_evaluator.h"
#include "tune/tuning.h"

struct tuning {
    struct tuning_request request;
    struct search_settings search; /* with its own budget */
    struct instance *instance;
    struct run *run;
    struct tracker tracker;
    struct history history;
    struct kernel_evaluator kernels;
    struct pool_counts pool_before;
    struct companions own_companions, *companions;
};

const char *shard_text(struct shard shard, struct arena *arena);
bool tuning_is_one_of_many(const struct tuning *tuning);
/* Adds the pool's work since the last call to the run's effort. */
void tuning_count_compiling(struct tuning *tuning);

#endif
