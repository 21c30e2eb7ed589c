/* A point as numbers, such that points near in each are likely to be near in speed. */
#ifndef SEARCH_FEATURES_H
#define SEARCH_FEATURES_H

#include "search/space.h"

enum { FEATURES_PER_PARAMETER = 4, FEATURE_LIMIT = FEATURES_PER_PARAMETER * NAME_LIMIT };

/* Two points are apart in a feature by the difference of their values, up to 1. */
struct feature {
    size_t parameter;
    const float *values; /* by the parameter's digit */
    double usual_weight; /* before any time is known */
    bool is_oddness;
};

struct features {
    const struct space *space;
    struct feature items[FEATURE_LIMIT];
    size_t count;
};

void features_choose(struct features *features, const struct space *space, struct arena *arena);
/* Writes the point's features `stride` floats apart. */
void features_of(const struct features *features, uint64_t point, float *out, size_t stride);

/* How many of the point's values are not powers of two, where their parameter has some that are. */
unsigned features_oddness(const struct features *features, uint64_t point);

#endif
