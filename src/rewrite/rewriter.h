/* A kernel while it is rewritten, and the helpers that the rewrites share. */
#ifndef REWRITE_REWRITER_H
#define REWRITE_REWRITER_H

#include "core/rewriting.h"
#include "rewrite/conditions.h"
#include "rewrite/kernel.h"
#include "rewrite/registers.h"

/* How the original threads' work is handed out. Each is zero where it stays as it is. */
struct grouping {
    int32_t threads;  /* in a block */
    int32_t items;    /* for each thread, a block's width apart */
    int32_t adjacent; /* for each thread, next to each other */
};

struct rewriter {
    struct arena *arena;
    const struct rewriting *rewriting;
    int32_t toolkit; /* the compiler's major version */
    struct ptx_kernel kernel;
    struct conditions conditions;
    struct texts options;      /* for ptxas, as NVRTC takes them */
    int64_t block[3], grid[3]; /* of the rewritten kernel's launch */
    bool knows_sizes;          /* the launch must have just those */
    bool has_constants;
    /* As constants, the arguments at these addresses, or the launch's sizes, could change the rounding. */
    struct texts kept_loads;
    bool keeps_sizes;

    /* The next body, which takes the place of the kernel's at rewriter_commit. */
    struct statements declarations, next;
    size_t name_count;
};

static inline struct statements *rewriter_body(const struct rewriter *rewriter)
{
    return &rewriter->kernel.entry->body;
}

/* These add to the next body. The text has whole statements. */
void rewriter_keep(struct rewriter *rewriter, struct statement statement);
void rewriter_emit(struct rewriter *rewriter, const char *format, ...) PRINTF_LIKE(2);
/* Puts the latest statement under this guard, which may be null. */
void rewriter_guard_last(struct rewriter *rewriter, const char *guard);
/* A new one. `bits` is 1 for a predicate. */
const char *rewriter_register(struct rewriter *rewriter, uint32_t bits) NEVER_NULL;
const char *rewriter_label(struct rewriter *rewriter) NEVER_NULL;
void rewriter_commit(struct rewriter *rewriter);

/* Removes the kernel's settings with these names, as in ".maxntid .reqntid". */
void rewriter_unset(struct rewriter *rewriter, const char *names);
void rewriter_set(struct rewriter *rewriter, const char *name, int32_t value);
/* Tells ptxas the block's size. */
void rewriter_bound_block(struct rewriter *rewriter);
/* Makes the grid a condition too. The block always is one. */
void rewriter_require_grid(struct rewriter *rewriter);
/* The same, and lets the folding use both. */
void rewriter_require_sizes(struct rewriter *rewriter);
/* Says what was changed, and what to change in the source for the same. */
void rewriter_note(struct rewriter *rewriter, const char *change, const char *advice);

/* `ld.param` of one scalar from the kernel's own arguments. */
struct argument_load {
    const struct known_argument *argument;
    const struct known_pointer *pointer; /* null if it loads none */
    struct condition place;              /* without a kind or a value */
    struct ptx_type type;
};
bool rewriter_find_load(const struct rewriter *rewriter, const struct statement *statement,
                        struct argument_load *load);
/* As in "argument 3", or "argument 3 at byte 8". */
const char *argument_load_name(const struct argument_load *load, struct arena *arena) NEVER_NULL;

#endif
