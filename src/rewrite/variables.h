/*
 * A replacement kernel is in a module of its own, and must use the program's variables, not copies. So it
 * finds each through a table of addresses. Constant memory is then read as global memory.
 */
#ifndef REWRITE_VARIABLES_H
#define REWRITE_VARIABLES_H

#include "rewrite/rewriter.h"

/* As the rewriting's `variables` asks. Call it after all else. */
bool place_variables(struct rewriter *rewriter, struct error *err);

#endif
