/*
 * What must be true of a launch for a rewritten kernel to do just what the original does. They are written as
 * comments at the top of its PTX, and so are kept wherever that is.
 */
#ifndef REWRITE_CONDITIONS_H
#define REWRITE_CONDITIONS_H

#include "base/text.h"

#define VARIABLE_TABLE "gputune_variables"

/* The most pointers that are tested for being in different allocations. */
enum { TRACED_POINTER_LIMIT = 63 };

enum condition_kind {
    CONDITION_VALUE,   /* these bytes of the argument are `value` */
    CONDITION_ALIGNED, /* they are a multiple of `value` */
    CONDITION_READ,    /* less `value`, they point into an allocation that is none of the written ones */
    CONDITION_WRITTEN,
    CONDITION_KIND_COUNT,
};

struct condition {
    enum condition_kind kind;
    uint32_t argument, offset, bytes;
    uint64_t value;
};

struct conditions {
    uint32_t block[3], grid[3];   /* that the caller must ask for; the grid is zeros if any will do */
    uint32_t new_block, new_grid; /* to launch in their place; zeros if they stay */
    int32_t carveout;             /* to set, in percent; negative if it stays */
    struct condition *items;
    size_t count;
    struct texts variables; /* whose addresses go into VARIABLE_TABLE, in its order */
    struct texts changes;   /* for people: what was done */
    struct texts advice;    /* and how to do the same in the source */
};

/* Does nothing if it has the condition already. */
void conditions_add(struct conditions *conditions, struct condition condition, struct arena *arena);
bool conditions_have(const struct conditions *conditions, enum condition_kind kind);
void conditions_write(const struct conditions *conditions, struct buf *out);
/* False unless the text starts with conditions, and all are understood. */
bool conditions_read(const char *text, struct arena *arena, struct conditions *conditions);

#endif
