/*
 * A Gaussian process over points. Two points' covariance is exp(-sum of weight * distance) over the
 * features, and the weights are learned. Adding a row extends the Cholesky factor, and so is cheap.
 */
#ifndef SEARCH_GAUSSIAN_H
#define SEARCH_GAUSSIAN_H

#include "search/features.h"

enum { ROW_LIMIT = 256, LANES = 32 };

struct gaussian {
    const struct features *features;
    float weights[FEATURE_LIMIT];
    double noise;
    uint64_t epoch; /* what a batch has worked out holds until this changes */

    size_t count;
    float rows[FEATURE_LIMIT][ROW_LIMIT];
    double factor[ROW_LIMIT][ROW_LIMIT];

    /* From the targets: the constant mean, the scale, and what each row adds to those before it. */
    double mean, deviation, surprises[ROW_LIMIT];
};

/* Points that are predicted together, with the work that later predictions can reuse. */
struct batch {
    uint64_t points[LANES];
    uint64_t epoch; /* zero it after changing the points */
    size_t solved_count;
    float features[FEATURE_LIMIT][LANES], solved[ROW_LIMIT][LANES], explained[LANES];
};

void gaussian_start(struct gaussian *gaussian, const struct features *features);
/* Replaces all the rows. */
void gaussian_set_rows(struct gaussian *gaussian, const uint64_t *points, size_t count);
void gaussian_add_row(struct gaussian *gaussian, uint64_t point);
/* One for each row. A NaN is a result with no time, and is taken to be just as predicted. */
void gaussian_set_targets(struct gaussian *gaussian, const double *targets);
void gaussian_predict(const struct gaussian *gaussian, struct batch *batch, float means[LANES],
                      float deviations[LANES]);

/* Moves the weights and the noise towards those most probable for these data. It replaces the rows. */
void gaussian_learn(struct gaussian *gaussian, const uint64_t *points, const double *targets, size_t count);

#endif
