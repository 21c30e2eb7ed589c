/* What a parent asks of its worker, and what comes back. */
#ifndef WORKER_REQUESTS_H
#define WORKER_REQUESTS_H

#include "base/stats.h"
#include "core/probe.h"
#include "core/workload.h"

struct load_request {
    struct workload *workloads;
    size_t count;
    uint64_t seed;
    bool warm_l2;
};

struct trial_request {
    struct variant variant;
    uint32_t repeats;        /* of the check at the tuned size; at least one is made */
    uint64_t repeat_time_ns; /* no repeat starts after this long */
    bool timed;
    double best_ns; /* so far, or infinity */
};

struct racer {
    struct plan plan;
    uint32_t samples; /* spread evenly over the rounds */
};

struct race_request {
    struct racer *racers;
    size_t count;
    uint32_t rounds;
};

struct series {
    double *samples_ns;
    size_t count;
};

/* The ceilings are sampled in every round, by the same method as the racers. */
struct race_reply {
    struct series *racers;
    size_t count;
    struct series empty, copy, arithmetic;
    double copy_bytes, arithmetic_flops; /* of one sample */
    const char *throttle;                /* may be null */
    uint32_t other_processes;
};

struct race_failure {
    struct result result; /* ok if no racer failed */
    size_t racer;
};

struct count_request {
    struct plan plan;
    const char *cupti;
};

struct load_times {
    uint64_t context_ns; /* starting the driver and making the context */
    uint64_t modules_ns;
};

/* Sorts the samples. Zero if there are none. */
static inline double series_median(struct series series)
{
    return series.count ? estimate_median(series.samples_ns, series.count).median : 0;
}

#endif
