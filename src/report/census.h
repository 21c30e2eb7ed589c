/* The kernels that a program ran, by their total time. */
#ifndef REPORT_CENSUS_H
#define REPORT_CENSUS_H

#include "core/census.h"
#include "report/style.h"
#include <jansson.h>

void census_print(const struct census *census, size_t top, const struct style *style, struct buf *out);
json_t *census_json(const struct census *census);
/* As in "grid 64x64, block 16x16". */
const char *launch_text(const struct launch *launch, struct arena *arena) NEVER_NULL;

#endif
