/* A point as numbers, such that points near in each are likely to be near in speed. */
#ifndef SEARCH_FEATURES_H
#define SEARCH_FEATURES_H

#include "search/space.h"

enum { FEATURES_PER_PARAMETER = 5, FEATURE_LIMIT = FEATURES_PER_PARAMETER * NAME_LIMIT + 1, PART_LIMIT = 3 };

/* Set in a point, this bit says that it was measured at another shape. No space is large enough to use it. */
#define AT_OTHER_SHAPE (UINT64_C(1) << 63)

enum feature_kind {
    FEATURE_IDENTITY, /* says only whether two values differ */
    FEATURE_ORDER,    /* a number's place among its parameter's, from 0 to 1 */
    FEATURE_ODDNESS,  /* 1 unless it is a power of two */
    FEATURE_TWOS,     /* grows with the factors of two in it */
    FEATURE_PRODUCT,  /* grows with the product of the sides of a block or a tile */
    FEATURE_SHAPE,    /* 1 at another shape; it comes last */
};

/* A feature is the sum of its parts. Two points are apart in it by the difference, up to 1. */
struct feature {
    enum feature_kind kind;
    struct feature_part {
        size_t parameter;
        const float *values; /* by the parameter's digit */
    } parts[PART_LIMIT];
    size_t part_count;
    double usual_weight; /* before any time is known */
};

struct features {
    const struct space *space;
    struct feature items[FEATURE_LIMIT];
    size_t count;
    size_t varied[NAME_LIMIT], varied_count; /* the parameters that have several values */
};

void features_choose(struct features *features, const struct space *space, struct arena *arena);
/* Writes the point's features `stride` floats apart. */
void features_of(const struct features *features, uint64_t point, float *out, size_t stride);

/* Each is a sum over the parameters, of up to one for each. */
struct peculiarity {
    double oddness;  /* of values that are not powers of two, where their parameter has some that are */
    double extremes; /* of values far from the middle of their range */
};
struct peculiarity features_peculiarity(const struct features *features, uint64_t point);

#endif
