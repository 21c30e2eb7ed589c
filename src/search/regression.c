#include "search/regression.h"

#include <math.h>

/* Of one parameter. With more values than this, neighbours share a term. */
enum { VALUE_TERM_LIMIT = 32 };

/* The terms that are not zero at one point. */
struct terms {
    size_t places[1 + FEATURE_LIMIT], count;
    double values[1 + FEATURE_LIMIT];
};

double normal_share_below(double z)
{
    return 0.5 * erfc(-fmax(z, -30) * M_SQRT1_2);
}

double normal_density(double z)
{
    return exp(-0.5 * z * z) / sqrt(2 * M_PI);
}

static size_t value_count(const struct features *features, const struct feature *feature)
{
    return features->space->axes[feature->parts[0].parameter].count;
}

static size_t term_count(const struct features *features, const struct feature *feature)
{
    if (feature->kind == FEATURE_IDENTITY)
        return MIN(value_count(features, feature), VALUE_TERM_LIMIT);
    return feature->kind == FEATURE_ORDER || feature->kind == FEATURE_ODDNESS;
}

static void set_prior(struct regression *regression, size_t term, double mean, double variance)
{
    regression->means[term] = mean;
    regression->covariances[term * regression->size + term] = variance;
}

void regression_start(struct regression *regression, const struct features *features,
                      const struct regression_prior *prior, struct arena *arena)
{
    *regression = (struct regression){features, .size = 1};
    for (size_t i = 0; i < features->count; i++) {
        regression->first_terms[i] = regression->size;
        regression->size += term_count(features, &features->items[i]);
    }
    regression->means = arena_new(arena, regression->size, sizeof(double));
    regression->gains = arena_new(arena, regression->size, sizeof(double));
    regression->covariances = arena_new(arena, regression->size * regression->size, sizeof(double));
    for (size_t term = 1; term < regression->size; term++)
        set_prior(regression, term, 0, prior->value_variance);
    set_prior(regression, 0, prior->constant, prior->constant_variance);
    for (size_t i = 0; i < features->count; i++)
        if (features->items[i].kind == FEATURE_ORDER)
            set_prior(regression, regression->first_terms[i], prior->slope, prior->slope_variance);
}

static void find_terms(const struct regression *regression, uint64_t point, struct terms *terms)
{
    const struct features *features = regression->features;
    float values[FEATURE_LIMIT];
    features_of(features, point, values, 1);
    terms->places[0] = 0;
    terms->values[0] = 1;
    terms->count = 1;
    for (size_t i = 0; i < features->count; i++) {
        const struct feature *feature = &features->items[i];
        const size_t count = term_count(features, feature);
        const bool is_identity = feature->kind == FEATURE_IDENTITY;
        if (!count)
            continue;
        terms->places[terms->count] =
            regression->first_terms[i] +
            (is_identity ? (size_t)values[i] * count / value_count(features, feature) : 0);
        terms->values[terms->count++] = is_identity ? 1 : values[i] - 0.5;
    }
}

static double weighted_sum(const struct terms *terms, const double *weights)
{
    double sum = 0;
    for (size_t i = 0; i < terms->count; i++)
        sum += terms->values[i] * weights[terms->places[i]];
    return sum;
}

double regression_mean(const struct regression *regression, uint64_t point)
{
    struct terms terms;
    find_terms(regression, point, &terms);
    return weighted_sum(&terms, regression->means);
}

struct belief regression_belief(const struct regression *regression, uint64_t point)
{
    struct terms terms;
    find_terms(regression, point, &terms);
    struct belief belief = {weighted_sum(&terms, regression->means), 0};
    for (size_t i = 0; i < terms.count; i++)
        belief.variance += terms.values[i] *
                           weighted_sum(&terms, &regression->covariances[terms.places[i] * regression->size]);
    return belief;
}

/* Moves each term by `step` times its covariance with the point, and takes away what is now explained. */
static void update(struct regression *regression, uint64_t point, double step, double explained)
{
    const size_t size = regression->size;
    double *gains = regression->gains;
    struct terms terms;
    find_terms(regression, point, &terms);
    for (size_t row = 0; row < size; row++)
        gains[row] = weighted_sum(&terms, &regression->covariances[row * size]);
    for (size_t row = 0; row < size; row++) {
        regression->means[row] += step * gains[row];
        for (size_t column = 0; column < size; column++)
            regression->covariances[row * size + column] -= explained * gains[row] * gains[column];
    }
}

void regression_observe_number(struct regression *regression, uint64_t point, double number,
                               double noise_variance)
{
    const struct belief belief = regression_belief(regression, point);
    const double variance = belief.variance + noise_variance;
    update(regression, point, (number - belief.mean) / variance, 1 / variance);
}

/* The posterior is replaced by the Gaussian with the same mean and variance. */
void regression_observe_answer(struct regression *regression, uint64_t point, bool is_yes)
{
    const struct belief belief = regression_belief(regression, point);
    const double sign = is_yes ? 1 : -1, deviation = sqrt(belief.variance + 1);
    const double z = fmax(sign * belief.mean / deviation, -8),
                 pull = normal_density(z) / normal_share_below(z);
    update(regression, point, sign * pull / deviation, pull * (pull + z) / (deviation * deviation));
}
