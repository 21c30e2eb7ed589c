/* The columns that `results` and `trials` share, and a trial's launch. */
#ifndef STORE_ROWS_H
#define STORE_ROWS_H

#include "store/database.h"

#define RESULT_COLUMNS                                                                                       \
    "outcome, reason, cost, metrics, disturbed, samples, registers, static_shared, local_bytes, occupancy, " \
    "execution"
#define RESULT_PLACES "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?"

#define TRIAL_COLUMNS                                                                                        \
    "key, " RESULT_COLUMNS                                                                                   \
    ", parameters, launch, is_baseline, found, final_cost, final_low, final_high, final_samples"
#define INSERT_TRIAL                                                                                         \
    "INSERT OR REPLACE INTO trials (run, position, " TRIAL_COLUMNS ") VALUES (?, ?, ?, " RESULT_PLACES       \
    ", ?, ?, ?, ?, ?, ?, ?, ?)"

void bind_result(struct query *query, const struct result *result);
struct result column_result(struct query *query, struct arena *arena);
void bind_launch(struct query *query, const struct launch *launch);
struct launch column_launch(struct query *query);

#endif
