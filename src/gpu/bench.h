/* What a worker does for its parent, and the records that say so. It needs no driver header. */
#ifndef GPU_BENCH_H
#define GPU_BENCH_H

#include "base/stats.h"
#include "core/probe.h"
#include "core/workload.h"

struct gpu;
struct bench;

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

struct count_request {
    struct plan plan;
    const char *cupti;
};

struct load_times {
    uint64_t context_ns; /* starting the driver and making the context */
    uint64_t modules_ns;
};

/* Loads the plan's images and all their kernels anew, and unloads them. */
bool time_loading(struct gpu *gpu, const struct plan *plan, uint64_t *time_ns);

struct bench *bench_new(struct gpu *gpu) NEVER_NULL;
/* Takes the arena that the request lives in. */
bool bench_load(struct bench *bench, const struct load_request *request, struct arena *arena,
                struct texts *warnings);
bool bench_trial(struct bench *bench, const struct trial_request *request);
bool bench_race(struct bench *bench, const struct race_request *request, struct race_reply *reply);

bool bench_count(struct bench *bench, const struct count_request *request, double counters[COUNTER_COUNT]);

/* Unless `whole`, it measures only arithmetic and launches. It leaves the context's time alone. */
bool probe_gpu(struct gpu *gpu, bool whole, struct probe *probe);

/* Sorts the samples. Zero if there are none. */
static inline double series_median(struct series series)
{
    return series.count ? estimate_median(series.samples_ns, series.count).median : 0;
}

#endif
