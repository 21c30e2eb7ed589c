#include "worker/gpu/runner.h"

#include "base/clock.h"
#include "cuda/nvml.h"
#include "worker/gpu/calibration.h"
#include "worker/gpu/counting.h"
#include "worker/gpu/doubts.h"
#include "worker/gpu/kernel_time.h"
#include "worker/gpu/live_ranges.h"
#include "worker/gpu/monitor.h"
#include "worker/gpu/prepare.h"
#include "worker/gpu/race.h"
#include "worker/gpu/steady.h"
#include "worker/gpu/tracing.h"
#include "worker/gpu/trial.h"

enum { KNOWN_SAMPLES = 3 };
static const struct window_plan BRIEF_WINDOW = {.measuring_ns = 250 * MILLISECOND_NS, .is_brief = true};
/* On data that has no meaning for it the reference may never end, and that should not take the whole
 * --timeout. */
static const double PATIENCE_NS = 3e9, PATIENCE_FACTOR = 100;

struct runner {
    struct gpu *gpu;
    struct arena arena;
    struct dataset *datasets;
    size_t count;
    bool keeps_all_kinds;
    struct monitor monitor;
};

struct runner *runner_new(struct gpu *gpu)
{
    struct runner *runner = memory_new(1, sizeof *runner);
    runner->gpu = gpu;
    monitor_start(&runner->monitor, gpu);
    return runner;
}

static void unload(struct runner *runner)
{
    for (size_t i = 0; i < runner->count; i++)
        dataset_free(&runner->datasets[i]);
    for (size_t i = 0; i < BUFFER_SLOTS; i++)
        gpu_release(&runner->gpu->scratch[i].memory);
    gpu_release(&runner->gpu->copy_from);
    gpu_release(&runner->gpu->copy_to);
    arena_free(&runner->arena);
    runner->count = 0;
}

static bool allocate(struct runner *runner, const struct load_request *request, struct texts *warnings)
{
    struct gpu *gpu = runner->gpu;
    uint64_t needed = timing_bytes(gpu), available = gpu_free_bytes() + gpu->sweep.bytes, for_each_kind = 0;
    runner->datasets = arena_new(&runner->arena, request->count, sizeof *runner->datasets);
    for (runner->count = 0; runner->count < request->count; runner->count++) {
        const struct workload *workload = &request->workloads[runner->count];
        dataset_init(&runner->datasets[runner->count], workload, &runner->arena);
        runner->datasets[runner->count].size = runner->count;
        needed += arrays_bytes(workload) + example_bytes(workload);
        for_each_kind += example_bytes(workload);
    }
    /* Half is left for the variants' scratch and local memory. */
    runner->keeps_all_kinds = needed + DATA_KIND_COUNT * for_each_kind <= available / 2;
    bool ok = needed <= available;
    for (size_t i = 0; ok && i < runner->count; i++)
        ok = dataset_open(gpu, &runner->datasets[i], warnings) &&
             dataset_allocate_example(gpu, &runner->datasets[i], true);
    if (ok && timing_reserve(gpu))
        return true;
    if (gpu->err.kind)
        return false;
    error_write(&gpu->err, ERROR_MACHINE, "out of GPU memory: %s is needed, and %s is free on %s",
                format_bytes(needed).text, format_bytes(available).text, gpu->target.name);
    if (needed < (uint64_t)gpu->target.memory_bytes && available < (uint64_t)gpu->target.memory_bytes / 2)
        return error_hint(&gpu->err, "other programs hold most of its %s; nvidia-smi lists them",
                          format_bytes((uint64_t)gpu->target.memory_bytes).text);
    return error_hint(
        &gpu->err, "gputune keeps a second copy of each input and output, to restore and to compare; tune %s",
        gpu->live_data.bytes ? "on smaller arrays" : "a smaller size with --set");
}

static void limit_patience(struct gpu *gpu, const struct dataset *dataset)
{
    if (dataset->data->kind != DATA_TIMING)
        gpu->patience_ns = (uint64_t)fmax(PATIENCE_NS, PATIENCE_FACTOR * dataset->reference_ns);
}

static bool use_data(struct runner *runner, struct data_request request, struct texts *warnings)
{
    struct gpu *gpu = runner->gpu;
    for (struct dataset *dataset = runner->datasets; dataset < runner->datasets + runner->count; dataset++) {
        dataset_select(dataset, request.kind, request.seed);
        gpu->stage = dataset_stage(gpu, dataset);
        limit_patience(gpu, dataset);
        /* It has the timing data's memory to fall back on. */
        if (!dataset->data->is_made && !(dataset_allocate_example(gpu, dataset, runner->keeps_all_kinds) &&
                                         example_make(gpu, dataset, warnings)))
            return false;
        if (request.calibrated && !example_calibrate(gpu, dataset))
            return false;
    }
    return true;
}

static bool check_objective(struct runner *runner, enum objective objective)
{
    struct gpu *gpu = runner->gpu;
    if (objective != OBJECTIVE_ENERGY || nvml_energy_mj(monitor_device(&runner->monitor)))
        return true;
    error_write(&gpu->err, ERROR_MACHINE, "NVML has no energy counter for %s", gpu->target.name);
    return error_hint(&gpu->err,
                      "that needs libnvidia-ml.so.1, and a whole GPU from Volta on. --timing sustained "
                      "ranks by time under the same load, and needs no counter");
}

bool runner_load(struct runner *runner, const struct load_request *request, struct arena *arena,
                 struct load_reply *reply)
{
    unload(runner);
    runner->arena = *arena;
    *arena = (struct arena){0};
    runner->gpu->warm_l2 = request->mode.warm_l2;
    runner->gpu->timing = request->mode.timing;
    runner->monitor.has_partner = request->has_partner;
    bool ok = check_objective(runner, request->mode.objective) &&
              allocate(runner, request, &reply->warnings) &&
              live_find_ranges(runner->gpu, runner->datasets) &&
              use_data(runner, (struct data_request){DATA_TIMING, request->seed, request->calibrated},
                       &reply->warnings);
    reply->keeps_all_kinds = runner->keeps_all_kinds;
    for (size_t i = 0; i < request->workloads->buffer_count; i++)
        *ARENA_PUSH(&runner->gpu->arena, reply->ranges, reply->range_count) =
            request->workloads->buffers[i].fields->range;
    return ok;
}

/* Code that has failed, or whose launches were not all checked, may have changed any input. */
static void distrust_inputs(struct runner *runner)
{
    for (size_t i = 0; i < runner->count; i++)
        runner->datasets[i].holds_inputs = false;
}

static bool distrust_inputs_unless(struct runner *runner, bool ok)
{
    if (!ok)
        distrust_inputs(runner);
    return ok;
}

bool runner_use_data(struct runner *runner, struct data_request request, struct texts *warnings)
{
    return distrust_inputs_unless(runner, use_data(runner, request, warnings));
}

bool runner_examine(struct runner *runner, struct doubt *doubts)
{
    limit_patience(runner->gpu, &runner->datasets[0]);
    return distrust_inputs_unless(runner, doubts_examine(runner->gpu, &runner->datasets[0], doubts));
}

bool runner_trial(struct runner *runner, const struct trial_request *request, struct texts *changed)
{
    return distrust_inputs_unless(runner, trial_run(runner->gpu, runner->datasets, request, changed));
}

bool runner_race(struct runner *runner, const struct race_request *request, struct race_reply *reply)
{
    struct gpu *gpu = runner->gpu;
    struct disturbance *seen = &reply->disturbance;
    const bool is_steady = gpu->timing == TIMING_SUSTAINED;
    bool ok = race_run(gpu, &runner->datasets[0], is_steady ? monitor_device(&runner->monitor) : NULL,
                       request, reply);
    distrust_inputs(runner);
    ok = ok && monitor_read(&runner->monitor, gpu, seen);
    if (seen->is_power_capped)
        gpu->last_strained_ns = clock_ns();
    if (is_steady) /* a lower clock is what steady load is meant to show */
        seen->throttle = NULL;
    return ok;
}

bool runner_find_power_cap(struct runner *runner, const struct plan *plan, double *cap_watts)
{
    struct gpu *gpu = runner->gpu;
    void *device = monitor_device(&runner->monitor);
    const double known_cap_watts = nvml_power_cap_watts(device);
    if (known_cap_watts <= 0)
        return true;
    struct program program;
    struct batch batch = {0};
    struct window window = {0};
    bool ok = program_load(gpu, &runner->datasets[0], plan, &program) &&
              batch_record(gpu, &(struct subject){SUBJECT_PROGRAM, .program = &program}, &batch) &&
              steady_run(gpu, &batch, device, BRIEF_WINDOW, &window);
    batch_free(gpu, &batch);
    distrust_inputs(runner);
    *cap_watts = window.is_power_capped ? known_cap_watts : 0;
    return ok;
}

static bool time_known(struct runner *runner, const struct plan *known, double *fastest_ns)
{
    struct gpu *gpu = runner->gpu;
    struct program program;
    const struct subject subject = {.kind = SUBJECT_PROGRAM, .program = &program};
    const bool is_alone = gpu->timing == TIMING_BURST;
    struct batch batch = {0};
    bool ok = program_load(gpu, &runner->datasets[0], known, &program) && timing_warm_up(gpu) &&
              (is_alone || batch_record(gpu, &subject, &batch));
    *fastest_ns = INFINITY;
    for (int i = 0; ok && i < KNOWN_SAMPLES; i++) {
        double time_ns = 0;
        ok = is_alone ? timing_sample(gpu, &subject, &time_ns) : batch_sample(gpu, &batch, &time_ns);
        *fastest_ns = fmin(*fastest_ns, time_ns);
    }
    batch_free(gpu, &batch);
    distrust_inputs(runner);
    return ok;
}

bool runner_watch(struct runner *runner, const struct plan *known, struct watch_reply *reply)
{
    return (!known->present || time_known(runner, known, &reply->known_ns)) &&
           monitor_read(&runner->monitor, runner->gpu, &reply->disturbance);
}

bool runner_count(struct runner *runner, const struct count_request *request, double counters[COUNTER_COUNT])
{
    struct program program;
    return program_load(runner->gpu, &runner->datasets[0], &request->plan, &program) &&
           counting_run(runner->gpu, &program, request->cupti, counters);
}

bool runner_trace(struct runner *runner, const struct trace_request *request, struct trace *trace)
{
    struct program program;
    runner->gpu->patience_ns = request->patience_ns;
    bool ok = program_load(runner->gpu, &runner->datasets[0], &request->plan, &program) &&
              tracing_run(runner->gpu, &program, request, trace);
    distrust_inputs(runner);
    return ok;
}

bool runner_time_kernels(struct runner *runner, const struct count_request *request, double *time_ns)
{
    struct gpu *gpu = runner->gpu;
    struct program program;
    const bool was_warm = gpu->warm_l2;
    gpu->warm_l2 |= request->warm_l2;
    bool ok = program_load(gpu, &runner->datasets[0], &request->plan, &program) &&
              kernel_time_measure(gpu, &program, request->cupti, time_ns);
    gpu->warm_l2 = was_warm;
    distrust_inputs(runner);
    return ok;
}
