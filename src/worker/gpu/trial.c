#include "worker/gpu/trial.h"

#include "base/clock.h"
#include "worker/gpu/batch.h"
#include "worker/gpu/sampling.h"
#include "worker/gpu/verify.h"

enum { SMALL_SIZE_REPEAT_LIMIT = 8 };

/* A race condition may show only now and then. At least once, and then up to `repeats` while time lasts. */
static bool verify_repeatedly(struct gpu *gpu, const struct program *program, uint32_t repeats,
                              uint64_t until_ns)
{
    double time_ns = 0;
    for (uint32_t done = 0; !done || (done < repeats && clock_ns() < until_ns); done++) {
        if (verify_program(gpu, program, RESTORE_ALL, CHECK_EVERYTHING, &time_ns))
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
    for (const struct buffer *buffer = workload->buffers; buffer < workload->buffers + workload->buffer_count;
         buffer++)
        if (buffer->align && buffer->align < BUFFER_ALIGNMENT)
            texts_add(&moved, &gpu->arena,
                      arena_printf(&gpu->arena, "%s aligned to only %u byte%s", buffer->name, buffer->align,
                                   plural(buffer->align)));
    if (!moved.count)
        return true;
    gpu->stage = arena_printf(&gpu->arena, "%s%swith %s", gpu->stage, gpu->stage[0] ? ", " : "",
                              texts_join(&moved, &gpu->arena, " and "));
    bool ok = dataset_misalign(gpu, program->dataset, true) &&
              verify_program(gpu, program, RESTORE_ALL, CHECK_EVERYTHING, &time_ns);
    return !gpu->broken && dataset_misalign(gpu, program->dataset, false) && ok;
}

/* What follows a check that has passed. */
static bool verify_further(struct gpu *gpu, const struct program *program,
                           const struct trial_request *request, struct texts *changed)
{
    return variables_find_changed(gpu, program->variables, changed) &&
           (request->stays_aligned || verify_misaligned(gpu, program));
}

static bool verify_relaunch(struct gpu *gpu, const struct program *program)
{
    double time_ns = 0;
    return program_queue_run(gpu, program, RESTORE_ALL) &&
           verify_program(gpu, program, RESTORE_BUT_VARIABLES, CHECK_EVERYTHING, &time_ns);
}

bool trial_checked_sample(struct gpu *gpu, const struct program *program, double *time_ns)
{
    const struct subject subject = {.kind = SUBJECT_PROGRAM, .program = program, .is_checked = true};
    return timing_sample(gpu, &subject, time_ns) && program_queue_collect(gpu, program) &&
           verify_buffers(gpu, program->dataset, CHECK_EVERYTHING);
}

struct samples {
    double times_ns[SEARCH_SAMPLE_LIMIT];
    size_t count;
};

/* Code that has run before goes straight to a timed launch, which spares a launch and a comparison. */
static bool take_first_sample(struct gpu *gpu, const struct program *program, double best_ns,
                              struct samples *samples)
{
    samples->count = 1;
    if (program->has_new_code) {
        if (!verify_program(gpu, program, RESTORE_ALL, CHECK_EVERYTHING, samples->times_ns))
            return false;
        if (sampling_can_skip(samples->times_ns[0], best_ns))
            return true;
        gpu->stage = "in a timed launch";
    }
    bool ok = timing_warm_up(gpu) && trial_checked_sample(gpu, program, samples->times_ns);
    gpu->stage = ok ? "" : gpu->stage;
    return ok;
}

static bool sample_alone(struct gpu *gpu, const struct subject *subject, double best_ns,
                         struct samples *samples)
{
    while (!sampling_is_enough(samples->times_ns, samples->count, best_ns))
        if (!timing_sample(gpu, subject, &samples->times_ns[samples->count++]))
            return false;
    return true;
}

/* The first sample was of a single launch, so it is dropped. */
static bool sample_in_batch(struct gpu *gpu, const struct subject *subject, double best_ns,
                            struct samples *samples)
{
    struct batch batch;
    bool ok = batch_record(gpu, subject, &batch);
    for (samples->count = 0; ok && !sampling_is_enough(samples->times_ns, samples->count, best_ns);)
        ok = batch_sample(gpu, &batch, &samples->times_ns[samples->count++]);
    batch_free(gpu, &batch);
    return ok;
}

static bool take_other_samples(struct gpu *gpu, const struct program *program, double best_ns,
                               struct samples *samples)
{
    const struct subject subject = {.kind = SUBJECT_PROGRAM, .program = program};
    const bool is_alone = gpu->timing == TIMING_BURST || sampling_can_skip(samples->times_ns[0], best_ns);
    gpu->stage = "";
    if (!(is_alone ? sample_alone : sample_in_batch)(gpu, &subject, best_ns, samples))
        return false;
    /* Those launches were not checked, and the next variant must not bear their blame. */
    program->dataset->holds_inputs &= is_alone && samples->count == 1;
    /* Of two samples the larger may be noise, and the smaller cannot be. */
    struct estimate estimate = estimate_median(samples->times_ns, samples->count);
    result_set_time(&gpu->result, samples->count == 2 ? estimate.low : estimate.median);
    gpu->result.samples = (uint32_t)samples->count;
    gpu->result.disturbed = gpu->gate_gave_up;
    return true;
}

static bool verify_other_sizes(struct gpu *gpu, struct dataset *datasets, const struct trial_request *request,
                               struct texts *changed)
{
    uint64_t until_ns = clock_ns() + request->repeat_time_ns / 4;
    for (size_t i = 1; i < request->variant.plan_count; i++) {
        const struct plan *plan = &request->variant.plans[i];
        struct program program;
        gpu->stage = dataset_stage(gpu, &datasets[i]);
        if (!plan->present || !datasets[i].data->is_usable)
            continue;
        if (!program_load(gpu, &datasets[i], plan, &program) ||
            !verify_repeatedly(gpu, &program, MIN(request->repeats, SMALL_SIZE_REPEAT_LIMIT), until_ns) ||
            !verify_further(gpu, &program, request, changed))
            return false;
    }
    return true;
}

bool trial_run(struct gpu *gpu, struct dataset *datasets, const struct trial_request *request,
               struct texts *changed)
{
    struct program tuned;
    struct samples samples = {0};
    if (!program_load(gpu, &datasets[0], &request->variant.plans[0], &tuned))
        return false;
    if (request->relaunched)
        return verify_relaunch(gpu, &tuned);
    program_note_resources(gpu, &tuned);
    bool ok = request->timed
                  ? take_first_sample(gpu, &tuned, request->best_ns, &samples)
                  : verify_repeatedly(gpu, &tuned, request->repeats, clock_ns() + request->repeat_time_ns);
    return ok && verify_further(gpu, &tuned, request, changed) &&
           verify_other_sizes(gpu, datasets, request, changed) &&
           (!request->timed || take_other_samples(gpu, &tuned, request->best_ns, &samples));
}
