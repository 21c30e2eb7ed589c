/*
 * Decides which kinds of data each variant is checked on.
 *
 * Every variant is checked on the timing data. The other kinds would make the search several times slower, so
 * they are for the leaders, the first few variants, and all those of a small space. Once a kind has caught a
 * variant, every later one is checked on it too.
 *
 * A kind that has no meaning for the kernel is dropped: the reference fails on it, or differs from itself
 * there.
 */
#ifndef MEASURE_CHECKER_H
#define MEASURE_CHECKER_H

#include "measure/candidate.h"

/* All of it must outlive the checker. */
struct checker_setup {
    struct session *session;
    const struct instance *instance;
    struct workload *workloads; /* one for each size, with their references */
    uint64_t seed;              /* of every kind but the timing data */
    struct arena *arena;        /* for reasons and warnings */
};

struct checker;

struct checker *checker_new(const struct checker_setup *setup) NEVER_NULL;
void checker_free(struct checker *checker);
const struct checker_setup *checker_setup(const struct checker *checker) NEVER_NULL;

/* Makes the timing data from this seed, and runs the reference on it. That the reference fails is a result.
 */
bool checker_load(struct checker *checker, uint64_t seed, struct result *failure, struct texts *warnings,
                  struct error *err);
/* Says that the session has other data now, so that its own is loaded again when it is next needed. */
void checker_unload(struct checker *checker);
/* While it is brief, the other kinds wait unless the space is small or one catches a variant, and the
 * tolerances are calibrated only once a variant fails. */
void checker_search_briefly(struct checker *checker, bool is_brief);
/* Call it before a race. */
bool checker_use_timing_data(struct checker *checker, struct error *err);
/* `is_usable` is false if the kind does not apply, or has been dropped. */
bool checker_use_kind(struct checker *checker, enum data_kind kind, bool *is_usable, struct error *err);

/* Checks it at every size, and times it unless it fails. It gets fewer samples if it is far slower than
 * `best_ns`. */
bool checker_measure(struct checker *checker, struct candidate *candidate, double best_ns, struct error *err);
/* Checks it on the timing data up to `repeats` times, and starts no repeat after `time_ns`. */
bool checker_recheck(struct checker *checker, const struct candidate *candidate, uint32_t repeats,
                     uint64_t time_ns, struct result *result, struct error *err);
/* Checks each on every kind that it has not passed yet, and adds that to its result, unless that has failed
 * already. */
bool checker_check_leaders(struct checker *checker, struct candidate *const *candidates,
                           struct result *results, size_t count, struct error *err);
/* Checks the reference as if it were a variant, on the timing data. */
bool checker_check_reference(struct checker *checker, struct result *result, struct error *err);

/* Adds the names of the kinds that have been used, and warnings of those dropped and of the variables that
 * were reset. */
void checker_report(const struct checker *checker, struct texts *checked_on, struct texts *warnings);

#endif
