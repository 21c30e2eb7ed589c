#include "worker/gpu/runner.h"

#include "base/clock.h"
#include "base/stats.h"
#include "cuda/nvml.h"
#include "worker/gpu/counting.h"
#include "worker/gpu/prepare.h"
#include "worker/gpu/sampling.h"
#include "worker/gpu/timing.h"
#include "worker/gpu/verify.h"

#include <pthread.h>

enum { CEILING_ROUNDS = 512, CEILING_INTERVAL = 8, SMALL_SIZE_REPEAT_LIMIT = 8 };

struct runner {
    struct gpu *gpu;
    struct arena arena;
    struct dataset *datasets;
    size_t count;
    pthread_t nvml_finder;
    bool finding_nvml;
    void *nvml_device;
};

static void *find_nvml_device(void *argument)
{
    struct runner *runner = argument;
    runner->nvml_device = nvml_find_device(runner->gpu->target.uuid);
    return NULL;
}

struct runner *runner_new(struct gpu *gpu)
{
    struct runner *runner = memory_new(1, sizeof *runner);
    runner->gpu = gpu;
    /* NVML is slow to start, and not needed until the final round. */
    runner->finding_nvml = pthread_create(&runner->nvml_finder, NULL, find_nvml_device, runner) == 0;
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

static bool allocate(struct runner *runner, const struct load_request *request)
{
    struct gpu *gpu = runner->gpu;
    uint64_t needed = timing_bytes(gpu), available = gpu_free_bytes() + gpu->sweep.bytes;
    runner->datasets = arena_new(&runner->arena, request->count, sizeof *runner->datasets);
    for (runner->count = 0; runner->count < request->count; runner->count++) {
        const struct workload *workload = &request->workloads[runner->count];
        struct resident *residents = arena_new(&runner->arena, workload->buffer_count, sizeof *residents);
        runner->datasets[runner->count] = (struct dataset){workload, residents, request->seed};
        needed += dataset_bytes(workload);
    }
    bool ok = needed <= available && timing_reserve(gpu);
    for (size_t i = 0; ok && i < runner->count; i++)
        ok = dataset_allocate(gpu, &runner->datasets[i]);
    if (ok)
        return true;
    error_write(&gpu->err, ERROR_MACHINE, "out of GPU memory: %s is needed, and %s is free on %s",
                format_bytes(needed).text, format_bytes(available).text, gpu->target.name);
    return error_hint(&gpu->err, "gputune keeps a second copy of each input and output, to restore and to "
                                 "compare; tune a smaller size with --set");
}

bool runner_load(struct runner *runner, const struct load_request *request, struct arena *arena,
                 struct texts *warnings)
{
    unload(runner);
    runner->arena = *arena;
    *arena = (struct arena){0};
    runner->gpu->warm_l2 = request->warm_l2;
    bool ok = allocate(runner, request);
    for (size_t i = 0; ok && i < runner->count; i++)
        ok = dataset_prepare(runner->gpu, &runner->datasets[i], warnings);
    return ok;
}

/* A race condition may show only now and then. At least once, and then up to `repeats` while time lasts. */
static bool verify_repeatedly(struct gpu *gpu, const struct program *program, uint32_t repeats,
                              uint64_t until_ns, double *time_ns)
{
    for (uint32_t done = 0; !done || (done < repeats && clock_ns() < until_ns); done++) {
        if (verify_program(gpu, program, CHECK_EVERYTHING, time_ns))
            continue;
        if (done && gpu->result.outcome != OUTCOME_OK)
            gpu->result.reason = arena_printf(&gpu->arena, "on launch %u, after passing before: %s", done + 1,
                                              gpu->result.reason);
        return false;
    }
    return true;
}

static bool time_program(struct gpu *gpu, const struct program *program, double verified_ns, double best_ns)
{
    const struct subject subject = {.kind = SUBJECT_PROGRAM, .program = program};
    double samples[SEARCH_SAMPLE_LIMIT] = {verified_ns};
    bool reuses_verified_time = sampling_can_skip(verified_ns, best_ns);
    size_t count = reuses_verified_time ? 1 : 0;
    gpu->stage = "";
    if (!reuses_verified_time && !timing_warm_up(gpu))
        return false;
    while (!sampling_is_enough(samples, count, best_ns))
        if (!timing_sample(gpu, &subject, &samples[count++]))
            return false;
    /* Of two samples the larger may be noise, and the smaller cannot be. */
    struct estimate estimate = estimate_median(samples, count);
    result_set_time(&gpu->result, count == 2 ? estimate.low : estimate.median);
    gpu->result.samples = (uint32_t)count;
    return true;
}

bool runner_trial(struct runner *runner, const struct trial_request *request)
{
    struct gpu *gpu = runner->gpu;
    struct program tuned, other;
    double verified_ns = 0, other_ns = 0;
    if (!program_load(gpu, &runner->datasets[0], &request->variant.plans[0], &tuned))
        return false;
    program_note_resources(gpu, &tuned);
    if (!verify_repeatedly(gpu, &tuned, request->repeats, clock_ns() + request->repeat_time_ns, &verified_ns))
        return false;
    uint64_t until_ns = clock_ns() + request->repeat_time_ns / 4;
    for (size_t i = 1; i < runner->count; i++) {
        const struct plan *plan = &request->variant.plans[i];
        gpu->stage = runner->datasets[i].workload->label;
        if (!plan->present)
            continue;
        if (!program_load(gpu, &runner->datasets[i], plan, &other) ||
            !verify_repeatedly(gpu, &other, MIN(request->repeats, SMALL_SIZE_REPEAT_LIMIT), until_ns,
                               &other_ns))
            return false;
    }
    return !request->timed || time_program(gpu, &tuned, verified_ns, request->best_ns);
}

static bool add_sample(struct gpu *gpu, const struct subject *subject, struct series *series)
{
    return timing_sample(gpu, subject, ARENA_PUSH(&gpu->arena, series->samples_ns, series->count));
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
        if (is_due && !add_sample(gpu, &subjects[index], series))
            return false;
    }
    return true;
}

static void note_state(struct runner *runner, struct race_reply *reply)
{
    if (runner->finding_nvml)
        pthread_join(runner->nvml_finder, NULL);
    runner->finding_nvml = false;
    struct nvml_state state = nvml_read(runner->nvml_device);
    reply->throttle = state.throttle;
    reply->other_processes = MAX(state.processes, 1) - 1;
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
    bool ok = timing_warm_up(gpu) &&
              dataset_fit_scratch(gpu, &runner->datasets[0], &request->racers[0].plan) &&
              dataset_queue_restore(gpu, &runner->datasets[0], RESTORE_ALL);
    for (uint32_t round = 0; ok && round < request->rounds; round++) {
        ok = run_round(gpu, request, subjects, round, reply) && add_sample(gpu, &empty, &reply->empty);
        if (ok && copy.bytes)
            ok = add_sample(gpu, &copy, &reply->copy);
        if (ok && workload->work_flops > 0 && round % CEILING_INTERVAL == 0)
            ok = add_sample(gpu, &arithmetic, &reply->arithmetic);
    }
    note_state(runner, reply);
    return ok;
}

bool runner_count(struct runner *runner, const struct count_request *request, double counters[COUNTER_COUNT])
{
    struct program program;
    return program_load(runner->gpu, &runner->datasets[0], &request->plan, &program) &&
           counting_run(runner->gpu, &program, request->cupti, counters);
}
