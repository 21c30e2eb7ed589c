/* Chooses the constants in a program that are worth tuning, and values for them. */
#ifndef OPTIMIZE_KNOBS_H
#define OPTIMIZE_KNOBS_H

#include "optimize/kernels.h"
#include "source/reach.h"

enum { KNOB_LIMIT = 16, KNOB_VALUE_LIMIT = 12 };

struct knob_place {
    struct cursor literal;
    bool is_one_less; /* as the 255 in (n + 255) / 256 */
};

struct knob {
    struct knob_place *places; /* the first has the value */
    size_t place_count;
    const struct definition *definition; /* null for a bare literal */
    int64_t value;
    unsigned uses;
    uint64_t kernels; /* a bit for each */
    unsigned axes;    /* a bit for each of the block's that it sets */
    bool is_exponent;
    int64_t values[KNOB_VALUE_LIMIT]; /* ascending, with the present one */
    size_t value_count;
};

struct knobs {
    struct knob *items; /* the most promising first */
    size_t count;
};

struct knobs knobs_find(const struct token_list *files, size_t file_count, struct kernel_totals kernels,
                        struct arena *arena);

#endif
