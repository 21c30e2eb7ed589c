/* A run is the tuning of one task. Code that needs only one of its parts takes that part. */
#ifndef CORE_RUN_H
#define CORE_RUN_H

#include "core/math_unit.h"
#include "core/task.h"
#include "core/trial.h"

/* How the variants were chosen, built and checked. */
struct method {
    const char *compiler; /* as in "NVRTC 13.0" */
    const char *strategy;
    uint64_t seed;
    const char *reference;   /* what the outputs were checked against */
    struct texts checked_on; /* the kinds of data, and sanitizer tools, that the leaders passed */
    uint64_t conditions;     /* equal for runs that can use each other's results */
    struct texts inputs;     /* fingerprints of the data files and headers that the store does not keep */
    uint64_t inputs_key;     /* of those, and of the compiler's environment; zero if there are none */
};

/* What there was to search. */
struct coverage {
    uint64_t total;     /* points before constraints */
    uint64_t valid;     /* points in the space; zero if there were too many to count */
    const char *shard;  /* as in "2/8", if it searched only a share and had no final round; or empty */
    bool is_complete;   /* it tried every variant of the space file */
    bool was_disturbed; /* in its search, so that it may have missed a faster variant */
    bool doubts_call;   /* nothing has passed on its live data, so the caller's sizes may be wrong */
    bool replaces;      /* the user asked that it count, even if an earlier run found a faster variant */
};

/* Where a run's wall time went, as the process that steers it saw it. */
enum phase { PHASE_START, PHASE_REFERENCE, PHASE_COMPILING, PHASE_MEASURING, PHASE_FINAL, PHASE_COUNT };
const char *phase_name(enum phase phase) NEVER_NULL;

struct effort {
    uint64_t compiled, measured;
    uint64_t wall_ns, phase_ns[PHASE_COUNT];
    uint64_t compiler_ns; /* summed over the compiler processes */
    uint64_t compilers;
};

/* Limits measured in the final round, by the method that timed the variants. Zero where not measured. */
struct ceilings {
    double floor_ns;     /* an empty kernel */
    double bytes_per_ns; /* a device copy of the same size, read plus written */
    double flops_per_ns; /* of the winner's unit */
    enum math_unit unit;
};

/* The winner and the baseline as nvcc builds them, raced with each other. Zero where not measured. */
struct nvcc_times {
    double winner_ns, baseline_ns;
};

struct provenance {
    uint64_t identity;         /* the same in every store that it is imported into */
    const char *started;       /* ISO 8601, UTC */
    const char *imported_from; /* the name of a file; or empty */
    bool is_foreign; /* another tuner measured it, so it has no sources, and gputune checked nothing */
};

/* A run's place in one store. */
struct run_row {
    int64_t id;           /* zero until it is saved */
    int64_t space_id;     /* equal for runs of the same space file and sources */
    const char *origin;   /* the space file, from the store's folder; null for a built-in */
    struct key signature; /* equal for runs that tried the same variants under the same conditions */
    size_t saved_count;   /* of its trials */

    /* A catalog finds these. */
    const char *file;     /* its space file, where that shares its name with another; otherwise null */
    bool is_outranked;    /* another run of its task has a better winner, and counts in its place */
    bool has_lost_winner; /* the variant that won is disqualified, so the stored code is not the winner's */
};

struct run {
    struct task task;
    struct method method;
    struct coverage coverage;
    struct trials trials;
    bool finished;
    struct ceilings ceilings;
    struct nvcc_times with_nvcc;
    struct effort effort;
    struct texts warnings;
    const char *advice; /* for the first failure that came with some; or empty */
    struct provenance provenance;
    struct run_row row;
};

/* Equal for the stored runs of the same space file, sources and data. */
struct key run_files_key(const struct run *run);
/* Its space's name, and its file too where another has that name. */
const char *run_space_text(const struct run *run, struct arena *arena) NEVER_NULL;

/* Whether gputune made it before it checked on several kinds of data, so that its winner may be wrong. */
bool run_has_weak_check(const struct run *run);
#define WEAK_CHECK_NOTE                                                                                      \
    "an older gputune made this run with a weaker check, which some wrong kernels pass; tune again to "      \
    "check it"

struct runs {
    struct run *items;
    size_t count;
};

struct progress {
    enum phase phase;
    uint64_t shape, shape_count; /* from one; zero if there is only one */
    uint64_t done, total;        /* the total is zero if unknown */
    double fraction;             /* of the search, by variants or by the budget, whichever is further on */
    uint64_t elapsed_ns;         /* of the search */
    double best_ns;              /* infinity until one has passed */
};

#endif
