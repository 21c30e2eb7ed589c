#include "gpu/bench.h"

#include "base/clock.h"
#include "base/stats.h"
#include "cuda/nvml.h"
#include "gpu/counting.h"
#include "gpu/prepare.h"
#include "gpu/sampling.h"
#include "gpu/timing.h"
#include "gpu/verify.h"

#include <pthread.h>

enum { CEILING_ROUNDS = 512, SMALL_SIZE_REPEAT_LIMIT = 8 };

struct bench {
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
    struct bench *bench = argument;
    bench->nvml_device = nvml_find_device(bench->gpu->target.uuid);
    return NULL;
}

struct bench *bench_new(struct gpu *gpu)
{
    struct bench *bench = memory_new(1, sizeof *bench);
    bench->gpu = gpu;
    /* NVML is slow to start, and not needed until the final round. */
    bench->finding_nvml = pthread_create(&bench->nvml_finder, NULL, find_nvml_device, bench) == 0;
    return bench;
}

static void unload(struct bench *bench)
{
    for (size_t i = 0; i < bench->count; i++)
        dataset_free(&bench->datasets[i]);
    for (size_t i = 0; i < BUFFER_SLOTS; i++)
        gpu_release(&bench->gpu->scratch[i].memory);
    gpu_release(&bench->gpu->copy_from);
    gpu_release(&bench->gpu->copy_to);
    arena_free(&bench->arena);
    bench->count = 0;
}

static bool allocate(struct bench *bench, const struct load_request *request)
{
    struct gpu *gpu = bench->gpu;
    uint64_t needed = timing_bytes(gpu), available = gpu_free_bytes() + gpu->sweep.bytes;
    bench->datasets = arena_new(&bench->arena, request->count, sizeof *bench->datasets);
    for (bench->count = 0; bench->count < request->count; bench->count++) {
        const struct workload *workload = &request->workloads[bench->count];
        struct resident *residents = arena_new(&bench->arena, workload->buffer_count, sizeof *residents);
        bench->datasets[bench->count] = (struct dataset){workload, residents, request->seed};
        needed += dataset_bytes(workload);
    }
    bool ok = needed <= available && timing_reserve(gpu);
    for (size_t i = 0; ok && i < bench->count; i++)
        ok = dataset_allocate(gpu, &bench->datasets[i]);
    if (ok)
        return true;
    error_write(&gpu->err, ERROR_MACHINE, "out of GPU memory: %s is needed, and %s is free on %s",
                format_bytes(needed).text, format_bytes(available).text, gpu->target.name);
    return error_hint(
        &gpu->err,
        "each input and output is held twice, to restore and to compare; tune a smaller size with --set");
}

bool bench_load(struct bench *bench, const struct load_request *request, struct arena *arena,
                struct texts *warnings)
{
    unload(bench);
    bench->arena = *arena;
    *arena = (struct arena){0};
    bench->gpu->warm_l2 = request->warm_l2;
    bool ok = allocate(bench, request);
    for (size_t i = 0; ok && i < bench->count; i++)
        ok = dataset_prepare(bench->gpu, &bench->datasets[i], warnings);
    return ok;
}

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
    size_t count = sampling_can_skip(verified_ns, best_ns);
    gpu->stage = "";
    if (!count && !timing_warm_up(gpu))
        return false;
    while (!sampling_is_enough(samples, count, best_ns))
        if (!timing_sample(gpu, &subject, &samples[count++]))
            return false;
    /* Of two samples the larger may be noise, and the smaller cannot be. */
    struct estimate estimate = estimate_median(samples, count);
    gpu->result.time_ns = count == 2 ? estimate.low : estimate.median;
    gpu->result.samples = (uint32_t)count;
    return true;
}

bool bench_trial(struct bench *bench, const struct trial_request *request)
{
    struct gpu *gpu = bench->gpu;
    struct program tuned, other;
    double verified_ns = 0, other_ns = 0;
    if (!program_load(gpu, &bench->datasets[0], &request->variant.plans[0], &tuned))
        return false;
    program_note_resources(gpu, &tuned);
    if (!verify_repeatedly(gpu, &tuned, request->repeats, clock_ns() + request->repeat_time_ns, &verified_ns))
        return false;
    uint64_t until_ns = clock_ns() + request->repeat_time_ns / 4;
    for (size_t i = 1; i < bench->count; i++) {
        const struct plan *plan = &request->variant.plans[i];
        gpu->stage = bench->datasets[i].workload->label;
        if (plan->present && !(program_load(gpu, &bench->datasets[i], plan, &other) &&
                               verify_repeatedly(gpu, &other, MIN(request->repeats, SMALL_SIZE_REPEAT_LIMIT),
                                                 until_ns, &other_ns)))
            return false;
    }
    return !request->timed || time_program(gpu, &tuned, verified_ns, request->best_ns);
}

static bool add_sample(struct gpu *gpu, const struct subject *subject, struct series *series)
{
    return timing_sample(gpu, subject, ARENA_PUSH(&gpu->arena, series->samples_ns, series->count));
}

static bool run_round(struct gpu *gpu, const struct race_request *request, const struct subject *subjects,
                      uint32_t round, struct race_reply *reply)
{
    for (size_t turn = 0; turn < request->count; turn++) {
        /* The order turns, so that none always follows the same other. */
        size_t index = (round % 2 ? request->count - 1 - turn + round : turn + round) % request->count;
        gpu->subject = (uint32_t)index;
        if (reply->racers[index].count * request->rounds <
                (uint64_t)request->racers[index].samples * (round + 1) &&
            !add_sample(gpu, &subjects[index], &reply->racers[index]))
            return false;
    }
    return true;
}

static void note_state(struct bench *bench, struct race_reply *reply)
{
    if (bench->finding_nvml)
        pthread_join(bench->nvml_finder, NULL);
    bench->finding_nvml = false;
    struct nvml_state state = nvml_read(bench->nvml_device);
    reply->throttle = state.throttle;
    reply->other_processes = MAX(state.processes, 1) - 1;
}

bool bench_race(struct bench *bench, const struct race_request *request, struct race_reply *reply)
{
    struct gpu *gpu = bench->gpu;
    const struct workload *workload = bench->datasets[0].workload;
    struct program *programs = arena_new(&gpu->arena, request->count, sizeof *programs);
    struct subject *subjects = arena_new(&gpu->arena, request->count, sizeof *subjects);
    reply->count = request->count;
    reply->racers = arena_new(&gpu->arena, request->count, sizeof *reply->racers);
    for (gpu->subject = 0; gpu->subject < request->count; gpu->subject++) {
        subjects[gpu->subject] =
            (struct subject){.kind = SUBJECT_PROGRAM, .program = &programs[gpu->subject]};
        if (!program_load(gpu, &bench->datasets[0], &request->racers[gpu->subject].plan,
                          &programs[gpu->subject]))
            return false;
    }
    const struct subject empty = {.kind = SUBJECT_ARITHMETIC},
                         copy = {
                             .kind = SUBJECT_COPY,
                             .bytes = timing_reserve_copy(
                                 gpu, (uint64_t)fmin(fmax(workload->work_bytes / 2, 0), COPY_BYTES_LIMIT))};
    const struct subject arithmetic = {
        .kind = SUBJECT_ARITHMETIC,
        .work = {.rounds = CEILING_ROUNDS, .is_double = workload_has_double_output(workload)}};
    reply->copy_bytes = 2 * (double)copy.bytes;
    reply->arithmetic_flops = arithmetic_flops(gpu, arithmetic.work);
    bool ok = timing_warm_up(gpu) &&
              dataset_fit_scratch(gpu, &bench->datasets[0], &request->racers[0].plan) &&
              dataset_queue_restore(gpu, &bench->datasets[0], RESTORE_ALL);
    for (uint32_t round = 0; ok && round < request->rounds; round++)
        ok = run_round(gpu, request, subjects, round, reply) && add_sample(gpu, &empty, &reply->empty) &&
             (!copy.bytes || add_sample(gpu, &copy, &reply->copy)) &&
             (workload->work_flops <= 0 || round % 8 || add_sample(gpu, &arithmetic, &reply->arithmetic));
    note_state(bench, reply);
    return ok;
}

bool bench_count(struct bench *bench, const struct count_request *request, double counters[COUNTER_COUNT])
{
    struct program program;
    return program_load(bench->gpu, &bench->datasets[0], &request->plan, &program) &&
           counting_run(bench->gpu, &program, request->cupti, counters);
}
