/* What limits a kernel, and which parameters matter. */
#ifndef EXPLAIN_PRINT_H
#define EXPLAIN_PRINT_H

#include "explain/explanation.h"
#include "report/style.h"

void explanation_print(const struct explanation *explanation, const struct style *style, struct buf *out);
json_t *explanation_json(const struct explanation *explanation);

#endif
