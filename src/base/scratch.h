/* A private temporary folder that does not outlast its owner for long, even one killed with SIGKILL. */
#ifndef BASE_SCRATCH_H
#define BASE_SCRATCH_H

#include "base/memory.h"

/* Zero-initialised, it is closed. */
struct scratch {
    const char *path;
    int lock;
};

/* Makes it under $TMPDIR, and removes those whose owners have died. */
bool scratch_open(struct scratch *scratch, struct arena *arena, struct error *err);
bool scratch_open_in(struct scratch *scratch, const char *parent, struct arena *arena, struct error *err);
/* Renames it, so that closing it removes nothing. */
bool scratch_keep(struct scratch *scratch, const char *path, struct error *err);
void scratch_close(struct scratch *scratch);

#endif
