/* Seeded random numbers, and summaries of samples. */
#ifndef BASE_STATS_H
#define BASE_STATS_H

#include <stddef.h>
#include <stdint.h>

/* Any value is a good seed. */
struct random {
    uint64_t state;
};
uint64_t random_next(struct random *random);
/* Uniform in [0, bound), for a positive bound. */
uint64_t random_below(struct random *random, uint64_t bound);

/* A median and its 95% confidence interval, which assumes nothing about the distribution. */
struct estimate {
    double median, low, high;
    uint32_t samples;
};
/* Sorts the samples, of which there is at least one. */
struct estimate estimate_median(double *samples, size_t count);

/* An index and what it is ordered by, lowest first; equal scores keep the indexes' order. */
struct scored {
    double score;
    size_t index;
};
void scored_sort(struct scored *items, size_t count);

#endif
