#include "worker/gpu/runner.h"

#include "base/clock.h"
#include "worker/gpu/calibration.h"
#include "worker/gpu/counting.h"
#include "worker/gpu/doubts.h"
#include "worker/gpu/kernel_time.h"
#include "worker/gpu/live_ranges.h"
#include "worker/gpu/monitor.h"
#include "worker/gpu/prepare.h"
#include "worker/gpu/timing.h"
#include "worker/gpu/tracing.h"
#include "worker/gpu/trial.h"

enum { CEILING_ROUNDS = 512, CEILING_INTERVAL = 8, KNOWN_SAMPLES = 3 };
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

bool runner_load(struct runner *runner, const struct load_request *request, struct arena *arena,
                 struct load_reply *reply)
{
    unload(runner);
    runner->arena = *arena;
    *arena = (struct arena){0};
    runner->gpu->warm_l2 = request->warm_l2;
    runner->monitor.has_partner = request->has_partner;
    bool ok = allocate(runner, request, &reply->warnings) &&
              live_find_ranges(runner->gpu, runner->datasets) &&
              use_data(runner, (struct data_request){DATA_TIMING, request->seed, true}, &reply->warnings);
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

static bool add_sample(struct gpu *gpu, const struct subject *subject, struct series *series)
{
    return timing_sample(gpu, subject, ARENA_PUSH(&gpu->arena, series->samples_ns, series->count));
}

/* Each racer's first sample is checked. Its inputs are restored first, so that it bears no other's blame. */
static bool add_racers_sample(struct gpu *gpu, const struct subject *subject, struct series *series)
{
    if (series->count)
        return add_sample(gpu, subject, series);
    subject->program->dataset->holds_inputs = false;
    gpu->stage = "in a timed launch";
    bool ok = trial_checked_sample(gpu, subject->program,
                                   ARENA_PUSH(&gpu->arena, series->samples_ns, series->count));
    gpu->stage = ok ? "" : gpu->stage;
    return ok;
}

/* The order rotates, and runs backwards in every other round, so that none always follows the same one. */
static size_t racer_at_turn(size_t count, uint32_t round, size_t turn)
{
    size_t position = round % 2 ? count - 1 - turn : turn;
    return (position + round) % count;
}

/* Each racer's samples are spread evenly over the rounds, so that a drifting clock affects all alike. */
static bool run_round(struct gpu *gpu, const struct race_request *request, const struct subject *subjects,
                      uint32_t round, struct race_reply *reply)
{
    for (size_t turn = 0; turn < request->count; turn++) {
        size_t index = racer_at_turn(request->count, round, turn);
        struct series *series = &reply->racers[index];
        gpu->subject = (uint32_t)index;
        bool is_due =
            series->count * request->rounds < (uint64_t)request->racers[index].samples * (round + 1);
        if (is_due && !add_racers_sample(gpu, &subjects[index], series))
            return false;
    }
    return true;
}

bool runner_race(struct runner *runner, const struct race_request *request, struct race_reply *reply)
{
    struct gpu *gpu = runner->gpu;
    const struct workload *workload = runner->datasets[0].workload;
    struct program *programs = arena_new(&gpu->arena, request->count, sizeof *programs);
    struct subject *subjects = arena_new(&gpu->arena, request->count, sizeof *subjects);
    reply->count = request->count;
    reply->racers = arena_new(&gpu->arena, request->count, sizeof *reply->racers);
    for (gpu->subject = 0; gpu->subject < request->count; gpu->subject++) {
        subjects[gpu->subject] =
            (struct subject){.kind = SUBJECT_PROGRAM, .program = &programs[gpu->subject]};
        if (!program_load(gpu, &runner->datasets[0], &request->racers[gpu->subject].plan,
                          &programs[gpu->subject]))
            return false;
    }
    /* The same rounds time what the racers are compared with: an empty kernel, a copy, and arithmetic. */
    uint64_t copy_bytes = (uint64_t)fmin(fmax(workload->work_bytes / 2, 0), COPY_BYTES_LIMIT);
    const struct subject empty = {.kind = SUBJECT_ARITHMETIC};
    const struct subject copy = {.kind = SUBJECT_COPY, .bytes = timing_reserve_copy(gpu, copy_bytes)};
    const struct subject arithmetic = {
        .kind = SUBJECT_ARITHMETIC,
        .work = {.rounds = CEILING_ROUNDS, .is_double = workload_has_double_output(workload)}};
    reply->copy_bytes = 2 * (double)copy.bytes;
    reply->arithmetic_flops = arithmetic_flops(gpu, arithmetic.work);
    const bool was_warm = gpu->warm_l2;
    gpu->warm_l2 |= request->warm_l2;
    bool ok = timing_warm_up(gpu);
    for (uint32_t round = 0; ok && round < request->rounds; round++) {
        ok = run_round(gpu, request, subjects, round, reply) && add_sample(gpu, &empty, &reply->empty);
        if (ok && copy.bytes)
            ok = add_sample(gpu, &copy, &reply->copy);
        if (ok && workload->work_flops > 0 && round % CEILING_INTERVAL == 0)
            ok = add_sample(gpu, &arithmetic, &reply->arithmetic);
    }
    gpu->warm_l2 = was_warm;
    distrust_inputs(runner);
    return ok && monitor_read(&runner->monitor, gpu, &reply->disturbance);
}

static bool time_known(struct runner *runner, const struct plan *known, double *fastest_ns)
{
    struct gpu *gpu = runner->gpu;
    struct program program;
    const struct subject subject = {.kind = SUBJECT_PROGRAM, .program = &program};
    bool ok = program_load(gpu, &runner->datasets[0], known, &program) && timing_warm_up(gpu);
    *fastest_ns = INFINITY;
    for (int i = 0; ok && i < KNOWN_SAMPLES; i++) {
        double time_ns = 0;
        ok = timing_sample(gpu, &subject, &time_ns);
        *fastest_ns = fmin(*fastest_ns, time_ns);
    }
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
