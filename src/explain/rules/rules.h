/* From evidence to findings. */
#ifndef EXPLAIN_RULES_RULES_H
#define EXPLAIN_RULES_RULES_H

#include "explain/explanation.h"

/* Fills in the variant's findings, and its fractions of the ceilings. */
void rules_apply(struct explained *variant, struct arena *arena);

#endif
