/* Writes a program's space file, with comments. */
#ifndef OPTIMIZE_DRAFT_H
#define OPTIMIZE_DRAFT_H

#include "optimize/compiled.h"
#include "optimize/observation.h"

/* The parameter that `--allow-rounding` gives the value true. */
#define FAST_MATH_PARAMETER "FAST_MATH"

struct program_draft {
    const char *name;
    struct program_spec program; /* its root and commands */
    const struct tree *tree;
    const struct compiled_sources *compiled;
    const struct observation *run;
};

void program_draft_write(const struct program_draft *draft, struct buf *out);

#endif
