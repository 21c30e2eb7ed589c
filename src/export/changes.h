/* Finds out whether the files that a run was tuned with have changed since. */
#ifndef EXPORT_CHANGES_H
#define EXPORT_CHANGES_H

#include "store/store.h"

/* Set the first three members. It remembers what it has read, so it needs changes_free. */
struct changes {
    struct store *store;
    const char *typed; /* the space, as the user typed it */
    struct arena *arena;
    struct map known; /* from a run's files, to their place among the lists */
    struct texts *lists;
    size_t list_count;
};

/* Lists the paths of the run's space file, sources, headers and data that differ now. A file that is absent
 * has not changed, so that a store can be used alone. */
bool changes_find(struct changes *changes, const struct run *run, struct texts *changed, struct error *err);
/* The file that the user named, or else the one that was tuned. Null for a built-in. */
const char *changes_space_file(const struct changes *changes, const struct run *run);
void changes_free(struct changes *changes);

#endif
