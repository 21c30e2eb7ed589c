/* The default tolerances, which follow from the type and from the data that the worker surveys. */
#ifndef WORKER_TOLERANCE_H
#define WORKER_TOLERANCE_H

#include "core/type.h"

/* What a buffer's finite values are like. */
struct magnitudes {
    uint64_t count;
    double typical; /* the geometric mean of those that are not zero, which outliers barely move */
    double largest;
    bool both_signs;
};

/* `input` describes the largest input. */
struct tolerance tolerance_default(enum scalar scalar, struct magnitudes expected, struct magnitudes input);

#endif
