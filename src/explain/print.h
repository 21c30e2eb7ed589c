/* What limits a kernel, and which parameters matter. */
#ifndef EXPLAIN_PRINT_H
#define EXPLAIN_PRINT_H

#include "explain/explanation.h"
#include "report/style.h"

void findings_print(const struct explained *variant, const struct style *style, struct arena *arena,
                    struct buf *out);
json_t *findings_json(const struct explained *variant);
void missing_counters_print(const char *why, const struct style *style, struct arena *arena, struct buf *out);

void explanation_print(const struct explanation *explanation, const struct style *style, struct buf *out);
json_t *explanation_json(const struct explanation *explanation);

#endif
