/* What a parent asks of its worker, and what comes back. */
#ifndef WORKER_REQUESTS_H
#define WORKER_REQUESTS_H

#include "base/shared_memory.h"
#include "base/stats.h"
#include "core/data_kind.h"
#include "core/mode.h"
#include "core/probe.h"

struct load_request {
    struct workload *workloads;
    size_t count;
    uint64_t seed;
    struct mode mode;
    struct shared_memory live_data, reference_data; /* workload.h gives their layouts */
    bool calibrated;                                /* as in a data_request */
    bool has_partner; /* one more process may hold a context, and is idle while variants run */
};

struct load_reply {
    struct range *ranges; /* of each buffer's first field at the tuned size, which live data may have set */
    size_t range_count;
    struct texts warnings;
    bool keeps_all_kinds; /* otherwise memory is short, and each change of kind makes the data anew */
};

/* The data that later trials and races run on. */
struct data_request {
    enum data_kind kind;
    uint64_t seed;
    bool calibrated; /* with the tolerances that take more launches of the reference to find */
};

/* What may make the check of one buffer blind. Each holds on every kind of data that has been tried. */
struct doubt {
    bool constant_passes, start_passes, copy_passes; /* as an output */
    uint64_t constant;
    uint32_t copied; /* the input whose copy passes */
    bool is_ignored; /* as an input: other values give outputs that pass */
};

/* Launches each of a variant's plans once, with no guard bands and no check. */
struct bare_request {
    struct load_request data;
    struct variant variant;
};

struct trial_request {
    struct variant variant;
    uint32_t repeats;        /* of the check at the tuned size; at least one is made */
    uint64_t repeat_time_ns; /* no repeat starts after this long */
    bool relaunched; /* only a second launch is checked, with the __device__ variables as the first left them
                      */
    bool stays_aligned; /* `align` is ignored, as it is when a reference runs */
    bool timed;
    double best_ns; /* so far, or infinity */
};

/* gputune's kernel for each unit of the tensor cores. Null where it is not needed, or the GPU lacks the unit.
 */
struct tensor_kernels {
    const struct image *images[MATH_UNIT_COUNT];
};

struct probe_request {
    bool whole; /* otherwise only arithmetic and launches are measured */
    struct tensor_kernels tensor_kernels;
};

struct racer {
    struct plan plan;
    uint32_t samples;    /* spread evenly over the rounds; under steady load, each is a window */
    enum math_unit unit; /* whose peak to measure beside it; may be unknown */
};

struct race_request {
    struct racer *racers;
    size_t count;
    uint32_t rounds;
    bool warm_l2; /* for this race, even if the data was loaded for a cold cache */
    struct tensor_kernels tensor_kernels;
};

/* A stretch of steady load. The watts and the clock are zero where NVML does not give them. */
struct window {
    double time_ns; /* of one launch */
    double watts, clock_mhz;
    uint32_t racer;
    bool is_power_capped;
};

struct series {
    double *samples_ns;
    size_t count;
};

/* What may have spoilt the times taken just now. */
struct disturbance {
    const char *throttle; /* why the clock is held down; may be null */
    bool is_power_capped; /* that is the only reason */
    uint32_t other_processes;
    bool is_time_sliced; /* the GPU turned to other work in the middle of a kernel of ours */
    bool gate_gave_up;   /* at every try for some sample */
};

static inline bool disturbance_is_seen(const struct disturbance *seen)
{
    return seen->throttle || seen->other_processes || seen->is_time_sliced || seen->gate_gave_up;
}

struct watch_reply {
    struct disturbance disturbance;
    double known_ns; /* the fastest of a few launches of the plan; zero if none was given */
};

/* The ceilings are sampled in every round, by the same method as the racers. */
struct race_reply {
    struct series *racers;
    size_t count;
    struct window *windows; /* under steady load, in the order taken */
    size_t window_count;
    struct series empty, copy;
    double copy_bytes;             /* of one sample */
    double peaks[MATH_UNIT_COUNT]; /* operations in a nanosecond; zero where not measured */
    struct disturbance disturbance;
};

struct race_failure {
    struct result result; /* ok if no racer failed */
    size_t racer;
};

/* For the hardware counters, and for the time that CUPTI gives a plan. */
struct count_request {
    struct plan plan;
    const char *cupti;
    bool warm_l2; /* even if the data was loaded for a cold cache; only for the time */
};

/* One checked launch, with the end of one input replaced by poison. It passes if the kernel does not read
 * that. */
struct trace_request {
    struct plan plan;
    uint32_t buffer;
    uint64_t offset; /* in bytes; nothing is poisoned if it is the buffer's size */
    unsigned char poison;
    bool
        is_fenced; /* that end is unmapped in place of poisoned, so any access crashes; nothing is compared */
    uint64_t patience_ns;
    const char
        *copy_path; /* gets the buffer's bytes as the launch leaves them, even if it fails; may be null */
};

/* What the launch wrote over the poison. Places are bytes from the buffer's start. */
struct trace {
    uint64_t end_of_writes;   /* zero if there were none */
    uint64_t first_unwritten; /* the buffer's size if there is none */
    bool repeats_values;      /* it wrote some that were there before the poison */
};

struct load_times {
    uint64_t context_ns; /* starting the driver and making the context */
    uint64_t modules_ns;
};

static inline const char *variable_warning(struct arena *arena, const char *name)
{
    return arena_printf(arena,
                        "the kernel changes the __device__ variable %s, so gputune resets it before each "
                        "launch. If the kernel reads its first value, your program must reset it too",
                        name);
}

/* Sorts the samples. Zero if there are none. */
static inline double series_median(struct series series)
{
    return series.count ? estimate_median(series.samples_ns, series.count).median : 0;
}

#endif
