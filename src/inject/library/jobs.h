/* Which of the program's launches are to be captured. */
#ifndef INJECT_LIBRARY_JOBS_H
#define INJECT_LIBRARY_JOBS_H

#include "base/text.h"
#include "inject/library/regions.h"

#include <pthread.h>

struct job_settings {
    const char *folder;
    uint64_t byte_limit, timeout_ns;
};

struct job {
    struct texts names; /* one for each step */
    uint64_t launch, matches;
    unsigned shape[6]; /* the grid and the block; zeros for any */
    size_t steps_chosen;
    pthread_t thread; /* that launched the first; the others must be its own too */
    bool is_by_part;
    bool is_over; /* it is captured, refused, or another process's */
    struct regions regions;
};

/* A launch, as one step of a job. */
struct choice {
    struct job *job; /* null if no job wants it */
    bool is_last;
};

/* Reads them from the environment, and says whether there are any. */
bool jobs_start(void);
const struct job_settings *jobs_settings(void) NEVER_NULL;
bool jobs_are_open(void);
/* Whether some job names this kernel. */
bool jobs_may_want(const char *symbol);
/* Counts a launch that is about to run. */
struct choice jobs_choose(const char *symbol, const unsigned grid[3], const unsigned block[3]);
/* Ends it. `refusal` is null if it is captured. */
void job_end(struct job *job, const struct error *refusal);

/* A write past `ulimit -f` would kill the program. */
bool jobs_may_write(uint64_t bytes, struct error *err);

#endif
