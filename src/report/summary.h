/* Runs, for a person at a terminal. */
#ifndef REPORT_SUMMARY_H
#define REPORT_SUMMARY_H

#include "core/run.h"
#include "report/style.h"

/* `top` is how many variants the table shows. With `stored`, it says when the run was made. */
void summary_print(const struct run *run, size_t top, bool stored, const struct style *style,
                   struct buf *out);
void summary_print_check(const struct run *run, const struct style *style, struct buf *out);
/* One row for each run. */
void summary_print_overview(const struct run *runs, size_t count, const struct style *style, struct buf *out);

/* How and where it was measured. */
const char *summary_conditions(const struct run *run, bool stored, struct arena *arena) NEVER_NULL;

#endif
