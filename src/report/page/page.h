/* The HTML report: one page with its style, script and data inside. */
#ifndef REPORT_PAGE_PAGE_H
#define REPORT_PAGE_PAGE_H

#include "core/run.h"
#include "store/store.h"

bool page_write(const struct run *runs, size_t count, struct store *store, struct buf *out,
                struct error *err);

#endif
