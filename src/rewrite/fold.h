/*
 * Does with the new constants what the compiler's front end would have done, and ptxas does not: it turns
 * division by a constant into multiplication, and decides the comparisons that the ranges settle.
 */
#ifndef REWRITE_FOLD_H
#define REWRITE_FOLD_H

#include "rewrite/rewriter.h"

void fold_constants(struct rewriter *rewriter);

/* For n of at most 2^(bits - 1), n / divisor is the high half of n * factor, shifted right. With
 * `needs_addition`, it serves any n: the factor then lacks its top bit, which adding n makes up for. */
struct reciprocal {
    uint64_t factor;
    uint32_t shift;
};
/* The divisor is below 2^(bits - 1), and is no power of two. */
struct reciprocal reciprocal_of(uint64_t divisor, uint32_t bits, bool needs_addition);

#endif
