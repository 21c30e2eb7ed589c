/* Copies a job's regions to disk, through a stream that has nothing left to do. */
#ifndef INJECT_LIBRARY_SAVING_H
#define INJECT_LIBRARY_SAVING_H

#include "inject/library/regions.h"

/* Saves those that are new, and all that they point to. */
bool save_before(struct regions *regions, CUstream stream, struct error *err);
/* Saves and logs what has changed since. */
bool save_after(const struct regions *regions, CUstream stream, struct error *err);

#endif
