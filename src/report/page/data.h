/* The results, as the JSON inside the page. */
#ifndef REPORT_PAGE_DATA_H
#define REPORT_PAGE_DATA_H

#include "store/catalog.h"

bool page_write_data(struct run *runs, size_t count, const struct catalog *catalog, json_t *programs,
                     struct buf *out, struct error *err);

#endif
