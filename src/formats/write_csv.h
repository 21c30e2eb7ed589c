/* Runs as CSV, for spreadsheets and for `gputune replay`. */
#ifndef FORMATS_WRITE_CSV_H
#define FORMATS_WRITE_CSV_H

#include "core/run.h"

/* One row for each variant of each run. The runs have the same parameters and problem entries. */
void csv_write(const struct run *runs, size_t count, struct buf *out);

#endif
