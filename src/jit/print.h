/* What `gputune jit` found: the verdict first, then the evidence, then the fix. */
#ifndef JIT_PRINT_H
#define JIT_PRINT_H

#include "core/value.h"
#include "jit/jit.h"
#include "report/style.h"

void binary_print(const struct binary_report *report, bool measured, const struct style *style,
                  struct buf *out);
json_t *binaries_json(const struct binary_report *reports, size_t count, bool measured);

void routes_print(const struct route_report *report, const struct style *style, struct buf *out);
json_t *routes_json(const struct route_report *report);

void observation_print(const struct observation *observation, const struct style *style, struct buf *out);
json_t *observation_json(const struct observation *observation);

#endif
