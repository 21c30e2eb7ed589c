/*
 * The range of each integer register, wherever in the kernel it is read: the union of all that is written to
 * it. A register that grows in a loop has the full range of its type.
 */
#ifndef REWRITE_RANGES_H
#define REWRITE_RANGES_H

#include "rewrite/rewriter.h"

/* Of the bits read as a signed number. A predicate is 0 or 1. */
struct range_of_values {
    int64_t low, high;
};

struct ranges {
    const struct rewriter *rewriter;
    struct registers registers;
    struct register_range *items; /* by register */
    int pass;
};

struct ranges ranges_find(const struct rewriter *rewriter);
void ranges_free(struct ranges *ranges);
struct range_of_values range_of_operand(const struct ranges *ranges, const char *operand, uint32_t bits);
/* Of what it writes to its first operand, a register of `bits`. False if nothing is known of that. */
bool range_of_result(const struct ranges *ranges, const struct statement *statement,
                     struct range_of_values *range, uint32_t *bits);

static inline bool range_is_constant(struct range_of_values range)
{
    return range.low == range.high;
}

#endif
