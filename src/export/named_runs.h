/* Finds the stored runs of the space that the user named. Several space files may have one name. */
#ifndef EXPORT_NAMED_RUNS_H
#define EXPORT_NAMED_RUNS_H

#include "export/changes.h"
#include "store/catalog.h"

/* Opens the catalog, and gives its runs of `changes->typed`; or all of them, if that is null. */
bool named_runs_find(struct catalog *catalog, struct changes *changes, struct runs *runs, struct error *err);
/* Fails if they are of more than one space file. */
bool named_runs_require_one_file(struct runs runs, struct arena *arena, struct error *err);

#endif
