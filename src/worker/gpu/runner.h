/* Carries out the parent's requests on the GPU. */
#ifndef WORKER_GPU_RUNNER_H
#define WORKER_GPU_RUNNER_H

#include "worker/requests.h"

struct gpu;
struct runner;

/* Loads the plan's images and all their kernels anew, and unloads them. */
bool time_loading(struct gpu *gpu, const struct plan *plan, uint64_t *time_ns);

bool launch_bare(struct gpu *gpu, const struct bare_request *request);

struct runner *runner_new(struct gpu *gpu) NEVER_NULL;
/* Takes the arena that the request lives in. */
bool runner_load(struct runner *runner, const struct load_request *request, struct arena *arena,
                 struct load_reply *reply);
bool runner_use_data(struct runner *runner, struct data_request request, struct texts *warnings);
bool runner_examine(struct runner *runner, struct doubt *doubts);
bool runner_trial(struct runner *runner, const struct trial_request *request, struct texts *changed);
bool runner_race(struct runner *runner, const struct race_request *request, struct race_reply *reply);
bool runner_watch(struct runner *runner, const struct plan *known, struct watch_reply *reply);
bool runner_find_power_cap(struct runner *runner, const struct plan *plan, double *cap_watts);
bool runner_trace(struct runner *runner, const struct trace_request *request, struct trace *trace);
bool runner_time_kernels(struct runner *runner, const struct count_request *request, double *time_ns);
bool runner_count(struct runner *runner, const struct count_request *request, double counters[COUNTER_COUNT]);

/* It leaves the context's time alone. */
bool probe_gpu(struct gpu *gpu, const struct probe_request *request, struct probe *probe);

#endif
