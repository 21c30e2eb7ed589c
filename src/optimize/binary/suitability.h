/* Which of a program's kernels may be rewritten. Each of these fails with the reason if one may not. */
#ifndef OPTIMIZE_BINARY_SUITABILITY_H
#define OPTIMIZE_BINARY_SUITABILITY_H

#include "capture/launches.h"
#include "inject/replacement.h"

/* By its name, so that it need not be captured. */
bool suits_by_name(const char *symbol, struct error *err);
/* Gives the PTX of just this kernel, and sets what the replacement stands for. */
const char *suitable_ptx(const struct job *job, const struct target *target, struct arena *arena,
                         struct replacement *replacement, struct error *err);

#endif
