/*
 * Moves the constant part of each index to the end of its arithmetic, so that a[i + 1] becomes the address of
 * a[i] plus a constant. ptxas can then join the accesses of adjacent threads' work. It cannot do this itself,
 * as it does not know that the 32-bit index never overflows.
 */
#ifndef REWRITE_OFFSETS_H
#define REWRITE_OFFSETS_H

#include "rewrite/rewriter.h"

void separate_offsets(struct rewriter *rewriter);

#endif
