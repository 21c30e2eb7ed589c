/* Tunes or checks a space on one GPU, at one problem after another, with one compile pool and one worker. */
#ifndef TUNE_SESSION_H
#define TUNE_SESSION_H

#include "core/run.h"
#include "spec/spec.h"
#include "store/store.h"

struct tune_settings {
    uint64_t device, jobs; /* zero jobs means one for each core */
    uint64_t budget_ns, timeout_ns, compile_timeout_ns;
    uint64_t max_evals; /* zero for no limit */
    uint64_t seed;
    const char *strategy;
    bool warm_l2, fresh;
};

struct observer {
    void (*report)(void *context, const struct progress *progress);
    void *context;
};

struct session;

/* All that these are given must outlive the session. */
struct session *session_open(const struct spec *spec, struct store *store,
                             const struct tune_settings *settings, struct observer observer,
                             struct error *err);
/* It only compiles: a variant is ok if it compiles and fits the target. */
struct session *session_open_for_checking(const struct spec *spec, const struct target *target,
                                          const struct tune_settings *settings, struct observer observer,
                                          struct error *err);
void session_close(struct session *session);

/* The run lives in the arena, and borrows from the spec. That no variant passed is no error. */
bool session_run(struct session *session, const struct value *problem, struct arena *arena, struct run *run,
                 struct error *err);

#endif
