/*
 * Rewrites of a kernel's PTX. Each is a parameter of a space. It keeps the kernel's meaning, under conditions
 * that it records, and its first value leaves the kernel alone.
 */
#ifndef REWRITE_REWRITE_H
#define REWRITE_REWRITE_H

#include "core/plan.h"
#include "rewrite/conditions.h"

struct rewriter;
struct grouping;

enum { REWRITE_VALUE_LIMIT = 8 };

/* A choice is a number, and zero is off. */
struct rewrite {
    const char *parameter;
    /* With neither of these, it is a switch. */
    int32_t numbers[REWRITE_VALUE_LIMIT];   /* to try, besides zero */
    const char *words[REWRITE_VALUE_LIMIT]; /* for the choices from zero on */
    int32_t most;                           /* of the numbers that it takes */
    bool uses_launch;      /* it builds in what is known of the launch, and so comes before the others */
    bool seldom_hurts;     /* so a search starts with it on */
    bool changes_rounding; /* so it is tried only on request */

    /* Each may be null. `apply` notes a change unless it finds nothing to do. */
    void (*group)(struct grouping *grouping, int32_t choice);
    int64_t (*carveout)(int32_t choice);
    void (*apply)(struct rewriter *rewriter, int32_t choice);
};

extern const struct rewrite rewrite_threads, rewrite_items, rewrite_adjacent, rewrite_sizes, rewrite_integers,
    rewrite_floats, rewrite_read_only, rewrite_aligned, rewrite_unroll, rewrite_bounds, rewrite_registers,
    rewrite_shared_spills, rewrite_carveout, rewrite_ptxas, rewrite_fast_math;
/* In the order in which they are applied. It ends with null. */
extern const struct rewrite *const rewrites[REWRITE_LIMIT + 1];

bool is_rewrite_parameter(const char *name);

/* Gives the step the launch and the carve-out that the choices call for. Fails if the launch cannot have
 * them. */
bool rewrite_step(const struct rewriting *rewriting, struct step *step, struct error *err);

struct rewritten {
    const char *ptx; /* the one kernel, after its conditions */
    struct conditions conditions;
    struct texts options; /* for NVRTC */
};

/* Fails, with the reason, if the choices do not suit the kernel. `toolkit` is the compiler's major version.
 */
bool rewrite_kernel(const char *ptx, const char *symbol, const struct rewriting *rewriting, int32_t toolkit,
                    struct arena *arena, struct rewritten *rewritten, struct error *err);

#endif
