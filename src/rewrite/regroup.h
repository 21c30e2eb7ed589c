/*
 * Hands the original threads' work out to other blocks and threads. The threads of the whole launch are
 * numbered in their usual order. Each new thread works out the indexes of the one that it stands for, and
 * runs the kernel's code with those. That is sound only where no thread can tell who its neighbours are.
 */
#ifndef REWRITE_REGROUP_H
#define REWRITE_REGROUP_H

#include "rewrite/rewriter.h"

/* Gives the launch that takes the place of the rewriting's. */
bool regroup_launch(const struct rewriting *rewriting, struct grouping grouping, int64_t block[3],
                    int64_t grid[3], struct error *err);
bool regroup(struct rewriter *rewriter, struct grouping grouping, struct error *err);

#endif
