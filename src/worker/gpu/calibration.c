#include "worker/gpu/calibration.h"

#include "base/clock.h"
#include "worker/gpu/inputs.h"
#include "worker/gpu/pattern.h"
#include "worker/gpu/verify.h"

/* A response is random, so it is small by chance now and then. The largest of several rarely is. */
enum { ROUNDS = 4 };
static const uint64_t TIME_LIMIT_NS = SECOND_NS;
static const double MARGIN = 4, STEADY_MARGIN = 0.25;
static const double JUMP = 0.1, MOST_JUMPS = 0.01;

static double nudge_needed(const struct dataset *dataset)
{
    double nudge = 0;
    for (size_t i = 0; dataset->data->inputs.epsilon > 0 && i < dataset->workload->buffer_count; i++)
        for (size_t k = 0; k < dataset->workload->buffers[i].field_count; k++)
            nudge = fmax(nudge, dataset->data->kept[i].fields[k].tolerance.nudge);
    return nudge;
}

/*
 * A nudge that crosses a threshold can change everything after it, as in a compaction. That is no rounding,
 * and allowing for it would let any output pass. Outputs that are all rounding on this kind, as a norm's are
 * on a constant row, move as far, so a jump must be large beside the timing data's outputs too.
 */
static bool has_jumped(struct gpu *gpu, const struct dataset *dataset, size_t index, size_t field,
                       bool *jumped)
{
    const struct output_facts *facts = &dataset->data->kept[index].facts[field];
    struct compare_args args = comparison_of(gpu, dataset, index, field, CHECK_EVERYTHING);
    struct findings findings;
    double size = fmax(facts->values.typical, facts->timing_scale);
    args.noise = 0;
    args.allowance = (struct allowance){JUMP, fmax(args.allowance.atol, JUMP * size), 0, args.allowance.ulps};
    args.findings = gpu->reports.address;
    if (!gpu_report(gpu, KERNEL_COMPARE, &args, layout_bytes(args.layout) / 16, &findings, sizeof findings))
        return false;
    *jumped = (double)findings.mismatches > MOST_JUMPS * (double)facts->values.count;
    return true;
}

static bool add_noise(struct gpu *gpu, const struct dataset *dataset, size_t index, size_t field,
                      struct alteration alteration)
{
    const struct buffer *buffer = &dataset->workload->buffers[index];
    const struct kept *kept = &dataset->data->kept[index];
    struct noise_args args = {
        .got = dataset->arrays[index].base,
        .want = kept->expected,
        .noise = kept->fields[field].noise,
        .layout = dataset->arrays[index].layout,
        .view = view_of(buffer, &buffer->fields[field]),
        .epsilon = scalar_row(buffer->fields[field].type.scalar)->epsilon,

    };
    if (buffer_is_random(buffer)) {
        args.start = kept->pristine;
        args.pattern = inputs_pattern(dataset, buffer, &buffer->fields[field], alteration);
    }
    bool jumped = false;
    return (alteration.round ||
            gpu_queue_clear(gpu, args.noise, noise_bytes(buffer, &buffer->fields[field]))) &&
           has_jumped(gpu, dataset, index, field, &jumped) &&
           (jumped || gpu_queue_helper(gpu, KERNEL_NOISE, &args, view_scalars(args.view, args.layout)));
}

static bool run_round(struct gpu *gpu, const struct program *reference, struct alteration alteration)
{
    struct dataset *dataset = reference->dataset;
    bool ok = inputs_make(gpu, dataset, alteration, NULL) &&
              program_queue_run(gpu, reference, RESTORE_BUT_INPUTS) && gpu_wait(gpu, true);
    for (size_t i = 0; i < dataset->workload->buffer_count; i++)
        for (size_t k = 0; ok && k < dataset->workload->buffers[i].field_count; k++)
            if (dataset->data->kept[i].fields[k].tolerance.nudge > 0)
                ok = add_noise(gpu, dataset, i, k, alteration);
    return ok;
}

/*
 * A race moves the outputs with or without a nudge, and must not pass for rounding. Atomics that only change
 * the order of a sum move them far less than a nudge does.
 */
static bool is_steady(struct gpu *gpu, const struct program *reference, bool *steady)
{
    const struct dataset *dataset = reference->dataset;
    bool ok = program_queue_run(gpu, reference, RESTORE_ALL);
    dataset->data->noise_margin = STEADY_MARGIN;
    *steady = true;
    for (size_t i = 0; ok && *steady && i < dataset->workload->buffer_count; i++) {
        double error = 0;
        ok = !buffer_is_output(&dataset->workload->buffers[i]) || verify_quietly(gpu, dataset, i, &error);
        *steady = error <= 1;
    }
    return ok;
}

/* A function may insist on what a nudge spoils, such as a sum of exactly one. Its noise is then unknown. */
static bool forgive_refusal(struct gpu *gpu, struct dataset *dataset)
{
    if (!plan_is_function(&dataset->workload->reference) || gpu->result.outcome != OUTCOME_LAUNCH_FAILED)
        return false;
    gpu->result = (struct result){0};
    dataset->data->is_calibrated = true;
    return true;
}

bool example_calibrate(struct gpu *gpu, struct dataset *dataset)
{
    struct alteration alteration = {.nudge = nudge_needed(dataset)};
    struct program reference;
    if (dataset->data->is_calibrated || !dataset->data->is_usable || alteration.nudge == 0)
        return true;
    if (!program_load(gpu, dataset, &dataset->workload->reference, &reference))
        return false;
    for (uint64_t start = clock_ns(); alteration.round < ROUNDS && clock_ns() - start < TIME_LIMIT_NS;
         alteration.round++)
        if (!run_round(gpu, &reference, alteration))
            return forgive_refusal(gpu, dataset);
    bool steady = false, ok = is_steady(gpu, &reference, &steady);
    dataset->data->noise_margin = ok && steady ? MARGIN : 0;
    dataset->data->is_calibrated = ok;
    return ok;
}
