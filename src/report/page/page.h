/* The HTML report: one page with its style, script and data inside. */
#ifndef REPORT_PAGE_PAGE_H
#define REPORT_PAGE_PAGE_H

#include "store/catalog.h"

/* The runs need only their winners, and lose their trials. The rest is read from the catalog. */
bool page_write(struct run *runs, size_t count, const struct catalog *catalog, json_t *programs,
                struct buf *out, struct error *err);

#endif
