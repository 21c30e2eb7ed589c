/*
 * Bayesian linear regression over points. It has a term for each value of each parameter, and one for each
 * feature that is a number. An observation costs the same however many came before, so it can take them all.
 */
#ifndef SEARCH_REGRESSION_H
#define SEARCH_REGRESSION_H

#include "search/features.h"

/* What is believed of the terms before any observation. */
struct regression_prior {
    double constant, constant_variance;
    double value_variance;
    double slope, slope_variance; /* over a parameter's whole range */
};

struct regression {
    const struct features *features;
    size_t first_terms[FEATURE_LIMIT], size;
    double *means, *covariances, *gains;
};

struct belief {
    double mean, variance;
};

void regression_start(struct regression *regression, const struct features *features,
                      const struct regression_prior *prior, struct arena *arena);
double regression_mean(const struct regression *regression, uint64_t point);
struct belief regression_belief(const struct regression *regression, uint64_t point);

void regression_observe_number(struct regression *regression, uint64_t point, double number,
                               double noise_variance);
/* Probit regression: the answer is yes if the point's number, with a noise of variance one, is positive. */
void regression_observe_answer(struct regression *regression, uint64_t point, bool is_yes);

/* The standard normal distribution's share below z. It is never quite zero. */
double normal_share_below(double z);
double normal_density(double z);

#endif
