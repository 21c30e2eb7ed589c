/* Hardware counters, through the range profiler of CUPTI 12.6 and later. */
#ifndef CUDA_COUNTERS_H
#define CUDA_COUNTERS_H

#include "base/memory.h"

#include <stdbool.h>

/* Both are called once for each pass, and wait for the GPU. Only what `run` does is counted. */
struct counted_work {
    bool (*prepare)(void *context), (*run)(void *context);
    void *context;
};

struct counting {
    const char *library;
    int device;
    void *cuda_context;
    const char *const *metrics;
    size_t metric_count;
};

/* Gives a value for each metric, or NaN if the chip lacks it. If the work itself fails, the error is left
 * alone. */
bool counters_read(struct counting counting, struct counted_work work, struct arena *arena, double *values,
                   struct error *err);

#endif
