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
void scratch_close(struct scratch *scratch);

#endif
