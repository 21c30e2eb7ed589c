/* A GPU's measured ceilings. */
#ifndef REPORT_PROBE_H
#define REPORT_PROBE_H

#include "core/probe.h"
#include "core/target.h"
#include "report/style.h"

#include <jansson.h>

void probe_print(const struct probe *probe, const struct target *target, const struct style *style,
                 struct buf *out);
json_t *probe_json(const struct probe *probe, const struct target *target);

#endif
