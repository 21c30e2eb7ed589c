/* A candidate is a variant on its way to the GPU: planned, then compiled, then checked. */
#ifndef MEASURE_CANDIDATE_H
#define MEASURE_CANDIDATE_H

#include "core/trial.h"
#include "measure/session.h"

struct candidate {
    struct trial trial; /* its values and launch, and its result so far */
    struct variant variant;

    /* The rest is private. */
    struct session *session;
    struct arena *results; /* where its reasons and advice live */
    struct arena arena;
    struct compilation compilation;
};

/* Its result is already a skip if it is past the device's limits. `values` and `results` must outlive its
 * trial. */
struct candidate *candidate_new(struct session *session, const struct instance *instance,
                                const struct value *values, struct arena *results, struct error *err);
/* A copy that is not compiled, and whose units may be changed. The original must outlive it. */
struct candidate *candidate_copy(const struct candidate *original) NEVER_NULL;
void candidate_free(struct candidate *candidate);

/* Before it is compiled, says that it may well have too much shared memory. */
void candidate_doubt_fit(struct candidate *candidate);
/* Does nothing the second time. */
void candidate_start_compiling(struct candidate *candidate);
/* Has candidate_free stop its compilers. */
void candidate_abandon(struct candidate *candidate);
bool candidate_is_compiled(struct candidate *candidate);
/* Once it is compiled, sets its build time, and its result's execution key, or its failure if it cannot be
 * launched. */
bool candidate_inspect(struct candidate *candidate, struct error *err);
/* All three of these, with the wait. It does nothing to one that has failed. */
bool candidate_compile(struct candidate *candidate, struct error *err);
/* A missing header or host code in the file's own baseline would fail every variant. This makes that one
 * error. */
bool candidate_check_source(const struct candidate *candidate, const struct instance *instance,
                            struct error *err);

#endif
