/* A run's failures, grouped by cause. */
#ifndef REPORT_FAILURES_H
#define REPORT_FAILURES_H

#include "core/run.h"
#include "report/style.h"

/* The commonest cause comes first. Prints nothing if all passed. */
void failures_print(const struct run *run, const struct style *style, struct buf *out);

#endif
