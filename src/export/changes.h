/* Finds out whether a run's space file and sources have changed since it was tuned. */
#ifndef EXPORT_CHANGES_H
#define EXPORT_CHANGES_H

#include "store/store.h"

/* Lists the paths of the run's files that differ now. A file that is absent has not changed, so that a store
 * can be used alone. `typed` is the space as the user typed it. */
bool changes_find(struct store *store, const struct run *run, const char *typed, struct arena *arena,
                  struct texts *changed, struct error *err);

#endif
