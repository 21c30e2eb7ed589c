/* Finds a constraint that keeps failed variants from where they failed, and so admits them elsewhere. */
#ifndef TUNE_ADMITTING_H
#define TUNE_ADMITTING_H

#include "core/run.h"

/* `disqualified` passed in `here`, and failed in `there`. Both runs have their trials, with the same
 * parameters. Null if the two differ in neither problem nor architecture. */
const char *admitting_constraint(const struct trials *disqualified, const struct run *here,
                                 const struct run *there, struct arena *arena);

#endif
