/* What became of one variant. A bad variant is data, never an error. */
#ifndef CORE_RESULT_H
#define CORE_RESULT_H

#include "base/wire.h"

/* The store keeps the names, so the order is free to change. */
enum outcome {
    OUTCOME_OK,
    OUTCOME_SKIPPED,
    OUTCOME_COMPILE_FAILED,
    OUTCOME_LAUNCH_FAILED,
    OUTCOME_WRONG,
    OUTCOME_CRASHED,
    OUTCOME_TIMED_OUT,
    OUTCOME_COUNT,
};
const char *outcome_name(enum outcome outcome) NEVER_NULL;
/* Whether it shows a fault in the variant, which then cannot win at any size. */
static inline bool outcome_disqualifies(enum outcome outcome)
{
    return outcome == OUTCOME_WRONG || outcome == OUTCOME_CRASHED;
}
/* An unknown name is read as a skip. */
enum outcome outcome_parse(const char *name);

/* What may be measured of a variant. The store keeps the names, so a new metric needs no new format. */
enum metric {
    METRIC_TIME_NS,       /* the median time of one launch, or the time of all a program's kernels */
    METRIC_TIME_LIMIT_NS, /* of a variant that timed out: the limit that it passed */
    METRIC_ERROR,         /* its outputs' largest error, as a share of the tolerance */
    METRIC_DATA_KINDS,    /* how many kinds of data it was checked on; zero if the error is unknown */
    METRIC_DISQUALIFIED,  /* one if it passed here, and has its failure from another run */
    METRIC_WALL_NS,       /* of a whole program's run */
    /* These three are of a finalist under steady load. */
    METRIC_STEADY_NS,
    METRIC_WATTS,
    METRIC_CLOCK_MHZ,
    METRIC_COUNT,
};
const char *metric_name(enum metric metric) NEVER_NULL;

struct kernel_time {
    const char *name; /* without namespaces and template arguments */
    double time_ns;
};

struct kernel_times {
    struct kernel_time *items;
    size_t count;
};
/* Zero if it is absent. */
double kernel_times_find(struct kernel_times times, const char *name);
struct kernel_times kernel_times_copy(struct kernel_times times, struct arena *arena);

/* The figures from `registers` on describe the hungriest kernel of a variant's steps. */
struct result {
    enum outcome outcome;
    const char *reason;           /* null when ok */
    double cost;                  /* what the search minimises; only an ok result has one */
    double metrics[METRIC_COUNT]; /* zero where not measured */
    bool disturbed; /* something else affected it, such as another process, so it is never reused */
    uint32_t samples;
    uint32_t registers, static_shared_bytes, local_bytes;
    double occupancy;     /* from 0 to 1 */
    struct key execution; /* equal for variants with the same machine code and launches; zero if unknown */
    struct kernel_times kernels; /* of a whole program */
};

/* Records the time, which is also the cost. */
void result_set_time(struct result *result, double time_ns);
/* Keeps the larger error. */
void result_raise_error(struct result *result, double error);
/* Takes in a later check of the same variant: its error, and its failure if it failed. */
void result_add_check(struct result *result, const struct result *check);
/* Infinity unless it is ok. */
double result_cost(const struct result *result);

void result_write_failure(struct result *result, struct arena *arena, enum outcome outcome,
                          const char *format, ...) PRINTF_LIKE(4);
/* Yields false, as error_set does. */
#define result_fail(...) (result_write_failure(__VA_ARGS__), error_raised())

void wire_result(struct wire *wire, struct result *result);

#endif
