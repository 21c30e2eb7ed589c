/* A run is the tuning of one space on one GPU at one size. A trial is one variant's part in it. */
#ifndef CORE_RUN_H
#define CORE_RUN_H

#include "base/stats.h"
#include "core/plan.h"
#include "core/value.h"

struct trial {
    uint64_t point;
    const struct value *values;
    struct key key; /* the result key */
    struct result result;
    struct launch launch;
    bool is_baseline;
    bool is_new;           /* its result is this run's, and worth keeping for the next */
    uint64_t found_ns;     /* since the run began */
    struct estimate final; /* no samples unless it was in the final round */
};

/* Where a run's wall time went, as the process that steers it saw it. */
enum phase { PHASE_START, PHASE_REFERENCE, PHASE_COMPILING, PHASE_MEASURING, PHASE_FINAL, PHASE_COUNT };
const char *phase_name(enum phase phase) NEVER_NULL;

/* Limits measured in the final round, by the method that timed the variants. Zero where not measured. */
struct ceilings {
    double floor_ns;     /* an empty kernel */
    double bytes_per_ns; /* a device copy of the same size, read plus written */
    double flops_per_ns;
};

struct run {
    int64_t id;
    uint64_t identity; /* the same in every store that it is imported into */
    int64_t space_id;
    const char *space;
    const char *origin; /* the space file, from the store's folder; null for a built-in */
    struct target target;
    const char *compiler; /* as in "NVRTC 13.0" */
    struct texts problem_names, parameter_names;
    const struct value *problem;
    bool warm_l2;
    uint64_t seed;
    const char *strategy;
    const char *reference; /* what the outputs were compared with */
    const char *started;   /* ISO 8601, UTC */
    bool finished;
    const char *shard;         /* as in "2/8", if it searched only a share and had no final round; or empty */
    const char *imported_from; /* the name of a file; or empty */
    bool is_foreign;     /* another tuner measured it, so it has no sources, and gputune checked nothing */
    uint64_t conditions; /* equal for runs whose results can stand for each other's */
    uint64_t total;      /* points before constraints */
    uint64_t valid;      /* points in the space; zero if there were too many to count */
    uint64_t compiled, measured;
    uint64_t wall_ns, phase_ns[PHASE_COUNT];
    uint64_t compiler_ns; /* summed over the compiler processes */
    uint64_t compilers;
    double work_bytes, work_flops;
    struct ceilings ceilings;
    struct texts warnings;
    const char *advice;   /* for the first failure that came with some; or empty */
    struct key signature; /* equal for runs that tried the same variants under the same conditions */
    struct trial *trials;
    size_t trial_count, saved_count;
};

struct progress {
    enum phase phase;
    uint64_t done, total; /* the total is zero if unknown */
    double fraction;      /* of the search, by variants or by the budget, whichever is further on */
    uint64_t elapsed_ns;  /* of the search */
    double best_ns;       /* infinity until one has passed */
};

/* Equal for runs of one space on one model of GPU at one size. */
struct key run_task_key(const struct run *run);

/* The final round's figure where there is one. */
double trial_time_ns(const struct trial *trial);

#endif
