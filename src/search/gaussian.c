#include "search/gaussian.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LEARNING_STEPS = 3 };
/* The prior is narrow: a few dozen times, all from good regions, would mislead a free fit. */
static const double USUAL_NOISE = 0.014, PRIOR_SPREAD = 0.31, LARGEST_STEP = 0.2;
/* It counts as one target more, so that the first points can be chosen before any is known. */
static const double USUAL_DEVIATION = 0.25;

void gaussian_start(struct gaussian *gaussian, const struct features *features)
{
    gaussian->features = features;
    gaussian->noise = USUAL_NOISE;
    gaussian->epoch = 1;
    for (size_t i = 0; i < features->count; i++)
        gaussian->weights[i] = (float)features->items[i].usual_weight;
}

static float distance(float a, float b)
{
    float gap = fabsf(a - b);
    return gap < 1 ? gap : 1;
}

/* Between one row and LANES points, whose features are `stride` floats apart. The loops vectorise. */
static void covariances(const struct gaussian *gaussian, size_t row, const float *features, size_t stride,
                        float out[restrict LANES])
{
    float sums[LANES] = {0};
    for (size_t i = 0; i < gaussian->features->count; i++) {
        float own = gaussian->rows[i][row], weight = gaussian->weights[i];
        for (size_t lane = 0; lane < LANES; lane++)
            sums[lane] += weight * distance(own, features[i * stride + lane]);
    }
    /* A power of 1 / (1 + x / 16) is a covariance too, is near exp(-x), and is the same on every machine. */
    for (size_t lane = 0; lane < LANES; lane++) {
        float root = 16 / (16 + sums[lane]);
        root *= root;
        root *= root;
        root *= root;
        out[lane] = root * root;
    }
}

static void row_covariances(const struct gaussian *gaussian, size_t row, float out[ROW_LIMIT])
{
    for (size_t first = 0; first < row; first += LANES)
        covariances(gaussian, row, &gaussian->rows[0][first], ROW_LIMIT, &out[first]);
}

static double dot(const double *a, const double *b, size_t count)
{
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t k = 0; k < 4; k++)
            sums[k] += a[i + k] * b[i + k];
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return sums[0] + sums[1] + sums[2] + sums[3];
}

static void factor_row(struct gaussian *gaussian, size_t row)
{
    float with_earlier[ROW_LIMIT];
    double *own = gaussian->factor[row];
    row_covariances(gaussian, row, with_earlier);
    for (size_t i = 0; i < row; i++)
        own[i] = (with_earlier[i] - dot(own, gaussian->factor[i], i)) / gaussian->factor[i][i];
    own[row] = sqrt(fmax(1 + gaussian->noise - dot(own, own, row), gaussian->noise));
}

void gaussian_add_row(struct gaussian *gaussian, uint64_t point)
{
    features_of(gaussian->features, point, &gaussian->rows[0][gaussian->count], ROW_LIMIT);
    factor_row(gaussian, gaussian->count++);
}

void gaussian_set_rows(struct gaussian *gaussian, const uint64_t *points, size_t count)
{
    gaussian->epoch++;
    for (gaussian->count = 0; gaussian->count < count;)
        gaussian_add_row(gaussian, points[gaussian->count]);
}

void gaussian_set_targets(struct gaussian *gaussian, const double *targets)
{
    double of_ones[ROW_LIMIT], *surprises = gaussian->surprises;
    size_t count = gaussian->count, known = 0;
    for (size_t i = 0; i < count; i++) {
        const double *factor = gaussian->factor[i];
        bool pending = isnan(targets[i]);
        surprises[i] = pending ? 0 : (targets[i] - dot(factor, surprises, i)) / factor[i];
        of_ones[i] = pending ? 0 : (1 - dot(factor, of_ones, i)) / factor[i];
        known += !pending;
    }
    /* This mean counts a cluster of good points as one, and so stays that of the whole space. */
    gaussian->mean = known ? dot(of_ones, surprises, count) / dot(of_ones, of_ones, count) : 0;
    for (size_t i = 0; i < count; i++)
        surprises[i] -= gaussian->mean * of_ones[i];
    gaussian->deviation =
        sqrt((dot(surprises, surprises, count) + USUAL_DEVIATION * USUAL_DEVIATION) / ((double)known + 1));
}

static void add_multiple(float sums[restrict LANES], float factor, const float values[restrict LANES])
{
#pragma GCC unroll 32
    for (size_t lane = 0; lane < LANES; lane++)
        sums[lane] += factor * values[lane];
}

static void solve_row(const struct gaussian *gaussian, struct batch *batch, size_t row)
{
    float sums[LANES], scale = (float)(1 / gaussian->factor[row][row]);
    covariances(gaussian, row, batch->features[0], LANES, sums);
    for (size_t i = 0; i < row; i++)
        add_multiple(sums, (float)-gaussian->factor[row][i], batch->solved[i]);
    for (size_t lane = 0; lane < LANES; lane++) {
        float solved = scale * sums[lane];
        batch->solved[row][lane] = solved;
        batch->explained[lane] += solved * solved;
    }
}

void gaussian_predict(const struct gaussian *gaussian, struct batch *batch, float means[LANES],
                      float deviations[LANES])
{
    for (size_t lane = 0; !batch->epoch && lane < LANES; lane++)
        features_of(gaussian->features, batch->points[lane], &batch->features[0][lane], LANES);
    if (batch->epoch != gaussian->epoch) {
        batch->epoch = gaussian->epoch;
        batch->solved_count = 0;
        memset(batch->explained, 0, sizeof batch->explained);
    }
    while (batch->solved_count < gaussian->count)
        solve_row(gaussian, batch, batch->solved_count++);
    float sums[LANES] = {0};
    for (size_t row = 0; row < gaussian->count; row++)
        add_multiple(sums, (float)gaussian->surprises[row], batch->solved[row]);
    for (size_t lane = 0; lane < LANES; lane++) {
        means[lane] = (float)gaussian->mean + sums[lane];
        deviations[lane] = (float)gaussian->deviation * sqrtf(MAX(1 - batch->explained[lane], 0));
    }
}

/* The transpose of the factor's inverse. */
static void invert(const struct gaussian *gaussian, double (*inverse)[ROW_LIMIT])
{
    for (size_t column = 0; column < gaussian->count; column++)
        for (size_t i = column; i < gaussian->count; i++)
            inverse[column][i] =
                ((i == column) - dot(&gaussian->factor[i][column], &inverse[column][column], i - column)) /
                gaussian->factor[i][i];
}

/* Of the likelihood's logarithm, by the logarithm of each weight, and last of the noise. */
static void find_slopes(const struct gaussian *gaussian, double (*inverse)[ROW_LIMIT], double *slopes)
{
    size_t count = gaussian->count, feature_count = gaussian->features->count;
    double pulls[ROW_LIMIT];
    invert(gaussian, inverse);
    for (size_t i = 0; i < count; i++)
        pulls[i] = dot(&inverse[i][i], &gaussian->surprises[i], count - i) / gaussian->deviation;
    for (size_t row = 0; row < count; row++) {
        float gains[ROW_LIMIT];
        row_covariances(gaussian, row, gains);
        for (size_t i = 0; i < row; i++)
            gains[i] *=
                (float)(pulls[row] * pulls[i] - dot(&inverse[row][row], &inverse[i][row], count - row));
        for (size_t k = 0; k < feature_count; k++) {
            float sum = 0;
            for (size_t i = 0; i < row; i++)
                sum += gains[i] * distance(gaussian->rows[k][row], gaussian->rows[k][i]);
            slopes[k] -= (double)(gaussian->weights[k] * sum);
        }
        slopes[feature_count] +=
            0.5 * gaussian->noise *
            (pulls[row] * pulls[row] - dot(&inverse[row][row], &inverse[row][row], count - row));
    }
}

/* A bounded step uphill, on the likelihood times a log-normal prior round the usual value. */
static double climb(double value, double usual, double slope)
{
    slope -= log(value / usual) / (PRIOR_SPREAD * PRIOR_SPREAD);
    return value * exp(LARGEST_STEP * slope / (1 + fabs(slope)));
}

void gaussian_learn(struct gaussian *gaussian, const uint64_t *points, const double *targets, size_t count)
{
    const struct features *features = gaussian->features;
    double(*inverse)[ROW_LIMIT] = memory_new(count, sizeof *inverse);
    for (int step = 0; step < LEARNING_STEPS; step++) {
        double slopes[FEATURE_LIMIT + 1] = {0};
        gaussian_set_rows(gaussian, points, count);
        gaussian_set_targets(gaussian, targets);
        find_slopes(gaussian, inverse, slopes);
        for (size_t i = 0; i < features->count; i++)
            gaussian->weights[i] =
                (float)climb(gaussian->weights[i], features->items[i].usual_weight, slopes[i]);
        gaussian->noise = climb(gaussian->noise, USUAL_NOISE, slopes[features->count]);
    }
    free(inverse);
}
