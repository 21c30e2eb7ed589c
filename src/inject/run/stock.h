/* The replacements that this process was given, and the counts that it shares with others. */
#ifndef INJECT_RUN_STOCK_H
#define INJECT_RUN_STOCK_H

#include "inject/replacement.h"
#include "rewrite/conditions.h"

struct stocked {
    struct replacement stored;
    struct conditions conditions;
    struct loaded *_Atomic loaded; /* a list, with one for each context */
};

struct stock {
    struct stocked *items;
    size_t count;
    struct launch_counts *counts; /* null if nothing is counted */
};

/* It is empty if anything is amiss. The driver must be loaded. */
const struct stock *stock_get(void) NEVER_NULL;
void stock_count(uint64_t swapped, uint64_t passed_over);

#endif
