/*
 * Keeps a rewrite from changing how ptxas rounds, which it could do in two ways.
 *
 * ptxas may fuse a multiplication with an addition, unless the instruction names its rounding. A rewrite that
 * removes a branch can bring together two that were apart. So those that are apart get their rounding named.
 *
 * ptxas also works out arithmetic on constants itself. It then fuses nothing, and is exact where the GPU
 * approximates. So what would make such an instruction's operands constant must stay a variable.
 */
#ifndef REWRITE_ROUNDING_H
#define REWRITE_ROUNDING_H

#include "rewrite/rewriter.h"

/* Call it before any rewrite. It fills the rewriter's `kept_loads` and `keeps_sizes`. */
void protect_rounding(struct rewriter *rewriter, const struct grouping *grouping);

#endif
