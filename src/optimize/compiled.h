/*
 * Finds which of a tree's sources its build compiles, and which of their #if branches. One extra copy is
 * built, in which each file and branch prints a warning.
 */
#ifndef OPTIMIZE_COMPILED_H
#define OPTIMIZE_COMPILED_H

#include "optimize/workshop.h"

struct compiled_sources {
    struct workspace *workspace;
    size_t *warning_counts; /* by source of the tree */

    struct texts paths;
    struct token_list *files; /* by path: the tokens that are compiled */
};

bool compiled_sources_start(struct compiled_sources *compiled, struct workshop *workshop, struct arena *arena,
                            struct error *err);
bool compiled_sources_finish(struct compiled_sources *compiled, struct workshop *workshop,
                             struct arena *arena, struct error *err);

#endif
