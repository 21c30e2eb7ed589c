/* What limits a kernel, and which parameters matter. */
#ifndef REPORT_EXPLANATION_H
#define REPORT_EXPLANATION_H

#include "core/explanation.h"
#include "report/style.h"

void explanation_print(const struct explanation *explanation, const struct style *style, struct buf *out);
json_t *explanation_json(const struct explanation *explanation);
json_t *effects_json(const struct run *run);

#endif
