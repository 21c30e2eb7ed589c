#include "worker/gpu/trial.h"

#include "base/clock.h"
#include "worker/gpu/sampling.h"
#include "worker/gpu/timing.h"
#include "worker/gpu/verify.h"

enum { SMALL_SIZE_REPEAT_LIMIT = 8 };

/* A race condition may show only now and then. At least once, and then up to `repeats` while time lasts. */
static bool verify_repeatedly(struct gpu *gpu, const struct program *program, uint32_t repeats,
                              uint64_t until_ns, double *time_ns)
{
    for (uint32_t done = 0; !done || (done < repeats && clock_ns() < until_ns); done++) {
        if (verify_program(gpu, program, RESTORE_ALL, CHECK_EVERYTHING, time_ns))
            continue;
        if (done && gpu->result.outcome != OUTCOME_OK)
            gpu->result.reason = arena_printf(&gpu->arena, "on launch %u, after passing before: %s", done + 1,
                                              gpu->result.reason);
        return false;
    }
    return true;
}

static bool verify_misaligned(struct gpu *gpu, const struct program *program)
{
    const struct workload *workload = program->dataset->workload;
    struct texts moved = {0};
    double time_ns = 0;
    for (const struct buffer *buffer = workload->buffers; buffer < workload->buffers + workload->buffer_count; buffer++)
        if (buffer->align && buffer->align < BUFFER_ALIGNMENT)
            texts_add(&moved, &gpu->arena, arena_printf(&gpu->arena, "%s aligned to only %u byte%s", buffer->name, buffer->align, plural(buffer->align)));
    if (!moved.count)
        return true;
    gpu->stage = arena_printf(&gpu->arena, "%s%swith %s", gpu->stage, gpu->stage[0] ? ", " : "", texts_join(&moved, &gpu->arena, " and "));
    bool ok = dataset_misalign(gpu, program->dataset, true) && verify_program(gpu, program, RESTORE_ALL, CHECK_EVERYTHING, &time_ns);
    return !gpu->broken && dataset_misalign(gpu, program->dataset, false) && ok;
}

static bool verify_size(struct gpu *gpu, const struct program *program, uint32_t repeats, uint64_t until_ns, double *time_ns, struct texts *changed)
{
    return verify_repeatedly(gpu, program, repeats, until_ns, time_ns) && variables_find_changed(gpu, program->variables, changed) && verify_misaligned(gpu, program);
}

static bool verify_relaunch(struct gpu *gpu, const struct program *program)
{
    double time_ns = 0;
    return program_queue_run(gpu, program, RESTORE_ALL) && verify_program(gpu, program, RESTORE_BUT_VARIABLES, CHECK_EVERYTHING, &time_ns);
}

bool trial_check_sample(struct gpu *gpu, const struct program *program)
{
    gpu->stage = "in a timed launch";
    if (!program_queue_collect(gpu, program) || !verify_buffers(gpu, program->dataset, CHECK_EVERYTHING))
        return false;
    gpu->stage = "";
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
    if (!reuses_verified_time && !trial_check_sample(gpu, program))
        return false;
    /* Of two samples the larger may be noise, and the smaller cannot be. */
    struct estimate estimate = estimate_median(samples, count);
    result_set_time(&gpu->result, count == 2 ? estimate.low : estimate.median);
    gpu->result.samples = (uint32_t)count;
    return true;
}

bool trial_run(struct gpu *gpu, struct dataset *datasets, const struct trial_request *request, struct texts *changed)
{
    struct program tuned, other;
    double verified_ns = 0, other_ns = 0;
    if (!program_load(gpu, &datasets[0], &request->variant.plans[0], &tuned))
        return false;
    if (request->relaunched)
        return verify_relaunch(gpu, &tuned);
    program_note_resources(gpu, &tuned);
    if (!verify_size(gpu, &tuned, request->repeats, clock_ns() + request->repeat_time_ns, &verified_ns, changed))
        return false;
    uint64_t until_ns = clock_ns() + request->repeat_time_ns / 4;
    for (size_t i = 1; i < request->variant.plan_count; i++) {
        const struct plan *plan = &request->variant.plans[i];
        gpu->stage = dataset_stage(gpu, &datasets[i]);
        if (!plan->present || !datasets[i].data->is_usable)
            continue;
        if (!program_load(gpu, &datasets[i], plan, &other) ||
            !verify_size(gpu, &other, MIN(request->repeats, SMALL_SIZE_REPEAT_LIMIT), until_ns, &other_ns, changed))
            return false;
    }
    return !request->timed || time_program(gpu, &tuned, verified_ns, request->best_ns);
}
