/* One run, from start to end: the search, the final round, and the record of both. */
#ifndef TUNE_TUNING_H
#define TUNE_TUNING_H

#include "measure/session.h"
#include "tune/shape_search.h"

/* One of `count` shares of the variants, from zero. A count of zero is the whole, with a final round. */
struct shard {
    uint64_t index, count;
};

struct tune_settings {
    struct session_settings session;
    struct search_settings search;
    uint64_t total_budget_ns; /* for all the problems; zero for none */
    bool fresh;               /* stored results are ignored */
    bool sanitize;
    bool replaces;  /* the run counts even if an earlier one found a faster variant */
    bool with_nvcc; /* the winner and the baseline are also timed as nvcc builds them */
    struct shard shard;
};

/* All of it must outlive the tuning. */
struct tuning_request {
    const struct context *context;
    const struct tune_settings *settings;
    const struct spec *spec;
    struct session *session;
    struct store *store; /* null if the session has no GPU */
    struct observer observer;
    uint64_t started_ns;         /* the time since then counts as start-up */
    struct arena *arena;         /* the run lives here, and borrows from the spec */
    struct shape_search *shapes; /* null if this problem is searched alone */
    uint64_t budget_ns;          /* in place of the settings', unless it is zero */
    size_t place, problem_count; /* for the progress, from one; zero if there are no other problems */
};

struct tuning;

struct tuning *tuning_new(const struct tuning_request *request, const struct value *problem,
                          struct error *err);
struct run *tuning_run(const struct tuning *tuning) NEVER_NULL;
const struct instance *tuning_instance(const struct tuning *tuning) NEVER_NULL;

/* That no variant passed is no error. */
bool tuning_search(struct tuning *tuning, struct error *err);
bool tuning_is_out_of_time(const struct tuning *tuning);
/* After the search, tries those of these points that are valid and new, for at most this long. */
bool tuning_try(struct tuning *tuning, const struct points *points, uint64_t budget_ns, struct error *err);
/* In between, the session may serve other problems. `place` replaces the request's, for the progress. */
void tuning_pause(struct tuning *tuning);
bool tuning_resume(struct tuning *tuning, size_t place, struct error *err);
/* Takes in the trials of a GPU of the same model, which searched another share. */
void tuning_absorb(struct tuning *tuning, const struct run *other);
/* `covered` is what it and those it absorbed have searched. A shard is only saved; the whole has its final
 * round first. */
bool tuning_conclude(struct tuning *tuning, struct shard covered, struct error *err);

/* Gives up its compilations. Call it while the session is open. Both of these take null. */
void tuning_stop(struct tuning *tuning);
/* Call it once the pool is quiet or closed, since a compiler may read its sources until then. */
void tuning_free(struct tuning *tuning);

#endif
