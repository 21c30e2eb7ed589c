/*
 * The process that owns a GPU, as its parent sees it. If a variant crashes or hangs it, that becomes the
 * variant's result, and the next call starts a new process and brings it to where the last one was. If
 * it is killed from outside, the call is made again.
 */
#ifndef WORKER_WORKER_H
#define WORKER_WORKER_H

#include "base/context.h"
#include "worker/requests.h"

#define WORKER_ROLE "--internal-worker"

struct worker;

/* Called now and then during long waits. */
struct ticker {
    void (*tick)(void *listener);
    void *listener;
};

/* Runs a reference that is a function, on the shared memory for it. That it fails is a result. */
struct reference_function {
    bool (*call)(void *self, size_t size, struct arena *arena, struct result *failure, struct error *err);
    void *self;
};

/* `timeout_ns` bounds each launch of a user's code. */
struct worker *worker_new(const struct context *context, int device, uint64_t timeout_ns,
                          struct ticker ticker) NEVER_NULL;
/* "NAME=value" for each variable that its processes get. They must outlive it. */
void worker_set_environment(struct worker *worker, struct texts environment);
/* A program to run its processes under, with that program's options. They must outlive it. */
void worker_set_launcher(struct worker *worker, struct texts launcher);
void worker_set_reference_function(struct worker *worker, struct reference_function function);
void worker_free(struct worker *worker);

bool worker_list_devices(const struct context *context, struct arena *arena, struct target **targets,
                         size_t *count, struct error *err);

/* Call these three in order. Opening returns before the context is made. */
bool worker_open(struct worker *worker, struct target *target, struct error *err);
bool worker_load_helpers(struct worker *worker, const struct plan *helpers, struct error *err);
/* A reference that fails does so in `result`, and leaves nothing loaded. The shared memory must stay open. */
bool worker_load(struct worker *worker, const struct load_request *request, struct arena *arena,
                 struct result *result, struct load_reply *reply, struct error *err);
/* Call it before each of the next five, as a new process starts with what was loaded. It is free if nothing
 * changes. A reference that fails on this data does so in `result`. */
bool worker_use_data(struct worker *worker, struct data_request request, struct arena *arena,
                     struct result *result, struct texts *warnings, struct error *err);

/* Updates one doubt for each buffer. */
bool worker_examine(struct worker *worker, struct doubt *doubts, size_t count, struct arena *arena,
                    struct result *result, struct error *err);
/* `changed` may be null. It gets the names of the unlisted __device__ variables that the variant leaves
 * changed. */
bool worker_trial(struct worker *worker, const struct trial_request *request, struct arena *arena,
                  struct result *result, struct texts *changed, struct error *err);
/* If a racer fails, there is no reply. */
bool worker_race(struct worker *worker, const struct race_request *request, struct arena *arena,
                 struct race_reply *reply, struct race_failure *failure, struct error *err);
/* Looks for a disturbance, and times a plan that has passed before, if that is present. */
bool worker_watch(struct worker *worker, const struct plan *known, struct arena *arena,
                  struct watch_reply *reply, struct result *result, struct error *err);

/* Runs a plan that has passed before for a moment, with no pauses. Gives the power cap if the GPU reaches it,
 * and otherwise zero. */
bool worker_find_power_cap(struct worker *worker, const struct plan *plan, struct arena *arena,
                           double *cap_watts, struct error *err);

bool worker_trace(struct worker *worker, const struct trace_request *request, struct arena *arena,
                  struct trace *trace, struct result *result, struct error *err);

/* Needs only an open worker. Code that does not load says so in `result`. */
bool worker_time_loading(struct worker *worker, const struct plan *plan, struct arena *arena,
                         struct load_times *times, struct result *result, struct error *err);

/* These two need the helpers loaded. */
bool worker_launch_bare(struct worker *worker, const struct bare_request *request, struct arena *arena,
                        struct result *result, struct error *err);
bool worker_probe(struct worker *worker, const struct probe_request *request, struct probe *probe,
                  struct error *err);
/* Needs the data loaded. CUPTI stays in the worker afterwards, so time nothing after this. The error says why
 * there are no counters. */
bool worker_count(struct worker *worker, const struct count_request *request, double counters[COUNTER_COUNT],
                  struct error *err);
/* Likewise, for the time that CUPTI gives the plan. */
bool worker_time_kernels(struct worker *worker, const struct count_request *request, double *time_ns,
                         struct error *err);

/* The worker process's whole life. Returns when the parent is gone. */
void worker_serve(void);

#endif
