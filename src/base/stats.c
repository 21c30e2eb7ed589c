#include "base/stats.h"

#include <math.h>
#include <stdlib.h>

/* SplitMix64. */
uint64_t random_next(struct random *random)
{
    uint64_t bits = random->state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94D049BB133111EB);
    return bits ^ (bits >> 31);
}

uint64_t random_below(struct random *random, uint64_t bound)
{
    return (uint64_t)(((unsigned __int128)random_next(random) * bound) >> 64);
}

static int compare_reals(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

struct estimate estimate_median(double *samples, size_t count)
{
    qsort(samples, count, sizeof *samples, compare_reals);
    /* The number of samples below the true median is binomial, with deviation sqrt(count) / 2. */
    size_t outside = (size_t)fmax(0, floor((double)count / 2 - 0.98 * sqrt((double)count) - 0.5));
    return (struct estimate){
        .median = (samples[(count - 1) / 2] + samples[count / 2]) / 2,
        .low = samples[outside],
        .high = samples[count - 1 - outside],
        .samples = (uint32_t)count,
    };
}

static int compare_scored(const void *left, const void *right)
{
    const struct scored *a = left, *b = right;
    int order = compare_reals(&a->score, &b->score);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

void scored_sort(struct scored *items, size_t count)
{
    if (count)
        qsort(items, count, sizeof *items, compare_scored);
}
