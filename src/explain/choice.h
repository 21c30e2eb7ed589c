/* Chooses the variants to explain. */
#ifndef EXPLAIN_CHOICE_H
#define EXPLAIN_CHOICE_H

#include "explain/explanation.h"
#include "space/instance.h"

/*
 * Fills in the explanation's variants: the one that --set chooses, or else the stored winner unless
 * `baseline_only`; then the baseline. Gives the values of the variant that is best trusted to be right.
 */
const struct value *explain_choose(const struct instance *instance, bool baseline_only,
                                   struct explanation *explanation, struct arena *arena);

#endif
