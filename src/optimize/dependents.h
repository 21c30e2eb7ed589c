/* Which sources must be compiled again after an edit. */
#ifndef OPTIMIZE_DEPENDENTS_H
#define OPTIMIZE_DEPENDENTS_H

#include "optimize/tree.h"

/* These files, and the sources that include any of them, however indirectly. It is all the sources if the
 * build may bring one of those in by other means. */
struct texts tree_dependents(const struct tree *tree, const struct texts *files, struct arena *arena);

#endif
