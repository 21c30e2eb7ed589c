/* What tuning a program did to each of its kernels, and what became of each parameter. */
#ifndef OPTIMIZE_PRINT_H
#define OPTIMIZE_PRINT_H

#include "core/run.h"
#include "report/style.h"
#include "space/spec.h"

struct optimized {
    const struct spec *spec;
    const struct run *run;
    const char *patch;  /* its path; null if none was written */
    const char *reason; /* why the winner is not worth a change; or null */
};

void optimized_print(const struct optimized *optimized, const struct style *style, struct buf *out);
json_t *optimized_json(const struct optimized *optimized);

#endif
