/* The columns that `results` and `trials` share, and a trial's launch. */
#ifndef STORE_ROWS_H
#define STORE_ROWS_H

#include "store/database.h"

#define RESULT_COLUMNS                                                                                       \
    "outcome, reason, time, samples, registers, static_shared, local_bytes, occupancy, execution"
#define RESULT_PLACES "?, ?, ?, ?, ?, ?, ?, ?, ?"

void bind_result(struct query *query, const struct result *result);
struct result column_result(struct query *query, struct arena *arena);
void bind_launch(struct query *query, const struct launch *launch);
struct launch column_launch(struct query *query);

#endif
