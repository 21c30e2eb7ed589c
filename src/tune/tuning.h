/* The state of one run, shared by the files of this folder. */
#ifndef TUNE_TUNING_H
#define TUNE_TUNING_H

#include "compile/compilation.h"
#include "space/instance.h"
#include "tune/session.h"
#include "worker/worker.h"

/* One GPU, at one problem after another. */
struct session {
    struct arena arena;
    const struct spec *spec;
    const struct tune_settings *settings;
    struct observer observer;
    struct store *store;   /* null when checking */
    struct worker *worker; /* null when checking */
    struct target target;
    struct toolchain toolchain;
    struct pool *pool; /* borrowed */
    struct compilation helpers_order;
    struct plan helpers;
    bool equipped;
    struct tuning *tuning; /* the run in hand, or null */
    uint64_t idle_since_ns;
};

/* A variant on its way to the GPU. */
struct candidate {
    struct arena arena;
    struct trial trial;
    struct variant variant;
    struct compilation order;
};

struct tuning {
    struct session *session;
    struct instance *instance;
    struct arena *arena; /* the run's */
    struct run *run;
    struct error *err;
    uint64_t started_ns, search_started_ns, phase_started_ns;
    enum phase phase;
    double best_ns;

    /* What variants are checked against. */
    struct candidate *stand_in; /* the variant that serves as the reference, or null */
    struct compilation workload_order;
    uint64_t dropped_sizes; /* a bit for each `also_at` size at which the stand-in cannot run */
    struct key context;     /* all of a result key but the variant's part */
    bool loaded;
    struct result reference_failure; /* ok unless the stand-in has just failed */
    struct trial *failed_stand_ins;
    size_t failed_stand_in_count;
    struct map failed_points; /* to their place in failed_stand_ins */

    struct key baseline_key; /* its result key, once the search has begun */
    struct map executions;   /* from an execution key to the first trial that had it */
    struct pool_counts pool_before;
};

/* The stages of a run. It lives in the arena, and borrows from the spec. That no variant passed is no error.
 */
bool session_search(struct session *session, const struct value *problem, struct arena *arena,
                    struct run *run, struct tuning *tuning, struct error *err);
/* Takes in the trials of a GPU of the same model. */
void tuning_absorb(struct tuning *tuning, const struct run *other);
/* A shard is only stored. Any other run has its final round first. */
bool tuning_conclude(struct tuning *tuning);
/* Call it after any session_search. Free the instance once the pool is quiet, as compilers may read its
 * sources. */
void tuning_end(struct tuning *tuning);

void tuning_enter(struct tuning *tuning, enum phase phase);
void tuning_report(struct tuning *tuning);
void tuning_warn(struct tuning *tuning, const char *format, ...) PRINTF_LIKE(2);
/* The share of the budget that is spent. */
double tuning_spent(const struct tuning *tuning);
bool tuning_wait(struct tuning *tuning, struct compilation *order);

/* `values` must live in the run's arena. Null on an error. The trial's result may already be a skip. */
struct candidate *candidate_new(struct tuning *tuning, const struct value *values);
void candidate_free(struct tuning *tuning, struct candidate *candidate);
/* Once its images are ready, sets the trial's execution key, or its result if it cannot be launched. */
bool candidate_inspect(struct tuning *tuning, struct candidate *candidate);
/* Orders its images, waits, and inspects it. */
bool candidate_compile(struct tuning *tuning, struct candidate *candidate);

/* Searches, checking against the reference; or else against the baseline, or the first variant after it that
 * runs. */
bool reference_search(struct tuning *tuning);
/* Puts the data on the GPU. If a stand-in fails as the reference, that is set in reference_failure. */
bool reference_load(struct tuning *tuning, uint64_t seed);
/* Compiles the reference and the set-up, and checks their signatures. */
bool reference_compile(struct tuning *tuning);

struct points {
    uint64_t *items;
    size_t count;
};

/* The leaders stored for other GPUs and sizes, and all that is stored for this one. Some may repeat. */
bool precedents_find(struct tuning *tuning, struct points *points);
/* All that shards have tried under these conditions, fastest first. */
bool precedents_of_shards(struct tuning *tuning, struct points *points);

/* Stops early, with nothing stored, if the stand-in fails as the reference. */
bool search_run(struct tuning *tuning);
/* Gives the winner, if there is one, for the caller to free. */
bool final_round(struct tuning *tuning, struct candidate **winner, bool *disturbed);

void warn_of_idle_parameters(struct tuning *tuning);
void warn_of_lone_reference(struct tuning *tuning);
bool warn_of_unused_shards(struct tuning *tuning);
void warn_of_symbols(struct tuning *tuning, const struct candidate *baseline);

#endif
