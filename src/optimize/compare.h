/*
 * Compares one output of a variant with the same output of several runs of the baseline. What differs among
 * those varies anyway, and is excused. Each function gives the first difference, or null if there is none.
 */
#ifndef OPTIMIZE_COMPARE_H
#define OPTIMIZE_COMPARE_H

#include "base/file.h"

enum { BASELINE_RUNS = 3 };

static const double SINGLE_RTOL = 1e-4, DOUBLE_RTOL = 1e-9;
/* A number that varies a little is held to this many times what was seen. */
static const double NOISE_MARGIN = 10;

struct expected {
    struct mapping runs[BASELINE_RUNS];
};

/* A number that the variant has changed on purpose, and so may print. */
struct echo {
    double before, after;
    bool counts_blocks; /* of a launch */
};

struct allowance {
    double rtol, atol; /* negative for the default */
    struct echo *echoes;
    size_t echo_count;
};

const char *compare_text(const struct expected *expected, struct mapping got,
                         const struct allowance *allowance, struct arena *arena);
/* Bytes of no known type. `is_unchecked` is set if they vary too much to say anything. */
const char *compare_data(const struct expected *expected, struct mapping got,
                         const struct allowance *allowance, bool *is_unchecked, struct arena *arena);

#endif
