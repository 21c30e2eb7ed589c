/*
 * A measuring session: one GPU, in a worker process, and the compilers for it. Every command that loads,
 * checks or times a kernel does so through a session, in four steps:
 *
 *   open   session_open starts the worker and chooses the compilers.
 *   load   reference.h puts one problem's data, and the right answer for it, on the GPU.
 *   check  candidate.h compiles a variant; checker.h compares its output, and gives it a first time.
 *   race   session_race times several variants in turn; shortlist.h does all this for a chosen few.
 *
 * One thread at a time may use a session.
 */
#ifndef MEASURE_SESSION_H
#define MEASURE_SESSION_H

#include "compile/compilation.h"
#include "core/task.h"
#include "space/instance.h"
#include "worker/worker.h"

struct session_settings {
    int device;
    uint64_t jobs;       /* compiler processes; zero for one for each core */
    uint64_t timeout_ns; /* of one launch */
    uint64_t compile_timeout_ns;
    struct mode mode;
    bool
        distrusts_cache; /* code is compiled anew unless its key is certain to cover all that it depends on */
};

/* What the program that uses the library shares with the worker. It must outlive the worker. */
struct caller {
    struct shared_memory live_data, reference_data;
    struct reference_function reference;
};

struct session;

/* With its GPU open, and the compilers for this spec, which may be null. */
struct session *session_open(const struct context *context, const struct session_settings *settings,
                             const struct spec *spec, struct error *err);
/* Free its candidates and references before this, and their instance after it. */
void session_close(struct session *session);

/* Opens the GPU only to describe it. */
bool session_find_target(const struct context *context, int device, struct target *target, struct error *err);

/* The steps of session_open, for callers that need only some of them. */
struct session *session_new(const struct context *context,
                            const struct session_settings *settings) NEVER_NULL;
/* Replaces any earlier worker. `environment` has "NAME=value" for each variable to set there, and must
 * outlive it. */
bool session_open_gpu(struct session *session, struct texts environment, struct error *err);
/* In place of opening a GPU: the session then compiles for this one, and can launch nothing. */
void session_assume_gpu(struct session *session, const struct target *target);
/* Shares the pool of one of `peers`, if that has the same compilers. */
bool session_open_compilers(struct session *session, const struct spec *spec, struct session *const *peers,
                            size_t peer_count, struct error *err);
/* So that the GPU can go on to another spec. Free its candidates and references first. The pool must be its
 * own. */
void session_close_compilers(struct session *session);
/* A pool with the session's settings. */
struct pool *session_new_pool(const struct session *session, const struct toolchain *toolchain) NEVER_NULL;
void session_close_gpu(struct session *session);
/* Sessions that may share a pool must be closed together. Any may be null. */
void sessions_close(struct session *const *sessions, size_t count);

bool session_has_gpu(const struct session *session);
const struct target *session_target(const struct session *session) NEVER_NULL;
const struct toolchain *session_toolchain(const struct session *session) NEVER_NULL;
struct pool *session_pool(const struct session *session);
/* What measuring this instance here amounts to. */
struct task session_task(const struct session *session, const struct instance *instance);
/* Call it before loading. */
void session_set_caller(struct session *session, const struct caller *caller);
/* The ticker is called during every long wait. */
void session_set_ticker(struct session *session, struct ticker ticker);

/* Waits until a compiler finishes something, or for a short while. */
bool session_wait_briefly(struct session *session, struct error *err);
bool session_wait_for(struct session *session, struct compilation *compilation, struct error *err);

/* Loads gputune's own kernels, unless that is done. The calls that need them do this themselves. */
bool session_load_helpers(struct session *session, struct error *err);

/* worker.h says what each of these does. */
bool session_load(struct session *session, struct workload *workloads, size_t count,
                  struct data_request timing_data, struct arena *arena, struct result *failure,
                  struct load_reply *reply, struct error *err);
bool session_use_data(struct session *session, struct data_request request, struct arena *arena,
                      struct result *failure, struct texts *warnings, struct error *err);
bool session_examine(struct session *session, struct doubt *doubts, size_t count, struct arena *arena,
                     struct result *failure, struct error *err);
bool session_check(struct session *session, const struct trial_request *request, struct arena *arena,
                   struct result *result, struct texts *changed, struct error *err);
bool session_race(struct session *session, const struct race_request *request, struct arena *arena,
                  struct race_reply *reply, struct race_failure *failure, struct error *err);
bool session_watch(struct session *session, const struct plan *known, struct arena *arena,
                   struct watch_reply *reply, struct result *result, struct error *err);
bool session_trace(struct session *session, const struct trace_request *request, struct arena *arena,
                   struct trace *trace, struct result *result, struct error *err);
bool session_time_loading(struct session *session, const struct plan *plan, struct arena *arena,
                          struct load_times *times, struct result *result, struct error *err);
/* Measures the tensor cores' units that have their bit in `units`, and both plain ones. */
bool session_probe(struct session *session, bool whole, uint32_t units, struct probe *probe,
                   struct error *err);
bool session_find_power_cap(struct session *session, const struct plan *plan, struct arena *arena,
                            double *cap_watts, struct error *err);
bool session_time_kernels(struct session *session, const struct count_request *request, double *time_ns,
                          struct error *err);
bool session_count(struct session *session, const struct count_request *request,
                   double counters[COUNTER_COUNT], struct error *err);

/* Makes these launches in a second worker, under the launcher, and ends that. It stops at the first failure.
 * The helpers must be loaded. */
bool session_launch_under(struct session *session, struct texts launcher, uint64_t timeout_ns,
                          const struct bare_request *requests, size_t count, struct arena *arena,
                          struct result *result, struct error *err);

#endif
