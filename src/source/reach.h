/*
 * Finds the literals in a program's sources that reach a kernel, and says how. It starts at the kernel's body
 * and at its launches, and follows each name to its definitions, and each parameter to the calls that give
 * it. Nothing is evaluated, so it may find too much, or miss something.
 */
#ifndef SOURCE_REACH_H
#define SOURCE_REACH_H

#include "source/definitions.h"

enum use {
    USE_BLOCK = 1 << 0,
    USE_GRID = 1 << 1,
    USE_SHARED = 1 << 2,   /* the launch's shared memory */
    USE_TEMPLATE = 1 << 3, /* an argument at the launch */
    USE_LAYOUT = 1 << 4,   /* in device code: an array's length, or a launch bound */
    USE_UNROLL = 1 << 5,
    USE_SWITCH = 1 << 6,  /* in device code: an #if */
    USE_REPEATS = 1 << 7, /* in device code: the bound of a loop that makes no use of its counter */
    USE_DEVICE = 1 << 8,  /* anywhere else in device code */
    USE_DATA = 1 << 9,    /* a kernel's argument */
    USE_ALLOCATION = 1 << 10,
    USES_ON_DEVICE = USE_LAYOUT | USE_UNROLL | USE_SWITCH | USE_REPEATS | USE_DEVICE,
};

struct reach {
    struct cursor literal;
    const struct definition *definition; /* of which it is the whole value; may be null */
    enum use use;
    size_t kernel;
    size_t launch; /* numbered from 1; zero in device code and allocations */
    int axis;      /* of a block or a grid */
    bool is_whole; /* it is that size, and no part of a formula for it */
    bool is_exponent;
};

struct kernel_habits {
    bool reads_block_size, reads_grid_size;
};

struct reaches {
    struct reach *items;
    size_t count;
    struct kernel_habits *habits; /* by kernel */
};

/* The kernels are named without namespaces and template arguments. */
struct reaches reaches_find(const struct definitions *definitions, const struct texts *kernels,
                            struct arena *arena);

#endif
