/* What `gputune explain` measures of a variant, and what it makes of that. */
#ifndef EXPLAIN_EXPLANATION_H
#define EXPLAIN_EXPLANATION_H

#include "core/finding.h"
#include "core/probe.h"
#include "core/task.h"
#include "core/trial.h"

struct evidence {
    const struct target *target;
    const struct probe *probe;
    double time_ns;
    double copy_bytes_per_ns; /* of a copy of about the work's size, timed beside it */
    double bytes, flops;      /* of useful work; no flops are known unless the space states them */
    bool bytes_are_stated, is_double;
    enum math_unit unit; /* that does the flops */
    bool is_by_warp;     /* it uses the tensor cores only through mma.sync */

    /* Of the launch with the most threads. */
    struct launch launch;
    uint32_t registers, static_shared_bytes;
    double occupancy;

    uint32_t local_bytes;
    const double *counters; /* by enum counter; null where they cannot be read */
    bool is_debug;
    double optimised_ns, fast_math_ns; /* without -G, and with fast math; zero unless that build is right */
    const char *throttle;
    uint32_t other_processes;
};

/* `share` estimates how much of the kernel's time the finding accounts for, from 0 to 1. */
struct weighed_finding {
    struct finding finding;
    double share;
};

struct explained {
    const char *role; /* "chosen", "winner" or "baseline" */
    struct trial trial;
    struct evidence evidence;
    double memory_fraction, arithmetic_fraction; /* of the ceilings; the second is zero if unknown */
    const char *ceiling; /* the nearest, as in "memory bandwidth"; counters show more of them */
    double ceiling_fraction;
    struct weighed_finding *findings; /* largest first */
    size_t finding_count;
};

struct explanation {
    struct task task;
    struct trials stored; /* of the run that counts; there may be none */
    struct texts warnings;
    struct probe probe;
    struct explained variants[2]; /* the one asked about, then the baseline if that is another */
    size_t variant_count;
    const char *no_counters; /* why there are none, or null */
};

#endif
