#include "worker/gpu/doubts.h"

#include "base/clock.h"
#include "worker/gpu/inputs.h"
#include "worker/gpu/pattern.h"
#include "worker/gpu/survey.h"
#include "worker/gpu/verify.h"

/* Trying an input takes a launch of the reference. Those that there is no time for are not doubted. */
static const uint64_t INPUTS_LIMIT_NS = SECOND_NS;

static bool have_same_shape(const struct buffer *a, const struct buffer *b)
{
    return a->type.scalar == b->type.scalar && a->count * a->type.lanes == b->count * b->type.lanes &&
           a->planes == b->planes;
}

/* The constant to try is the mean. One that is zero has a warning already, from the survey. */
static bool raise_doubts(struct gpu *gpu, const struct dataset *dataset, size_t index, struct doubt *doubt)
{
    const struct workload *workload = dataset->workload;
    const struct buffer *buffer = &workload->buffers[index];
    const struct kept *kept = &dataset->data->kept[index];
    struct survey found;
    *doubt = (struct doubt){.start_passes = buffer->role == ROLE_INOUT && buffer->count,
                            .is_ignored = buffer_is_random(buffer) && workload_can_vary(workload) &&
                                          workload->reference.present};
    if (!buffer_is_output(buffer) || buffer->fields->name || !buffer->count)
        return true;
    if (!survey_view(gpu, &dataset->arrays[index], view_of(buffer, buffer->fields), kept->expected, 0,
                     &found))
        return false;
    const struct magnitudes *values = &kept->facts->values;
    double mean = found.sum / fmax(1, (double)values->count);
    struct value constant = value_real(scalar_is_float(buffer->type.scalar) ? mean : round(mean));
    bool zeros_pass = values->count > 1 && kept->fields->tolerance.allowance.atol >= values->largest;
    doubt->constant_passes =
        (values->count > 1 || workload_can_vary(workload)) && !zeros_pass &&
        scalar_encode(buffer->type.scalar, constant, &doubt->constant, &(struct error){0});
    doubt->copy_passes = buffer->role == ROLE_OUT && scalar_is_float(buffer->type.scalar);
    return true;
}

static bool try_constant(struct gpu *gpu, const struct dataset *dataset, size_t index, struct doubt *doubt)
{
    const struct buffer *buffer = &dataset->workload->buffers[index];
    double error = 0;
    bool ok = array_queue_fill(gpu, &dataset->arrays[index], view_of(buffer, buffer->fields),
                               pattern_constant(doubt->constant)) &&
              verify_quietly(gpu, dataset, index, &error);
    doubt->constant_passes = error <= 1;
    return ok;
}

/* Gives the error of an output that holds what this input starts with. */
static bool try_copy(struct gpu *gpu, const struct dataset *dataset, size_t output, size_t input,
                     double *error)
{
    const struct array *array = &dataset->arrays[output];
    return gpu_queue_copy(gpu, array->base, dataset->data->kept[input].pristine,
                          layout_bytes(array->layout)) &&
           verify_quietly(gpu, dataset, output, error);
}

/* An output that is exactly an input is a copy, and its check is not blind. */
static bool try_copies(struct gpu *gpu, const struct dataset *dataset, size_t index, struct doubt *doubt)
{
    const struct buffer *buffers = dataset->workload->buffers;
    bool is_first = dataset->data->kind == DATA_TIMING;
    doubt->copy_passes = false;
    for (uint32_t input = 0; !doubt->copy_passes && input < dataset->workload->buffer_count; input++) {
        double error = 0;
        if (is_first ? !buffer_is_input(&buffers[input]) || !have_same_shape(&buffers[input], &buffers[index])
                     : input != doubt->copied)
            continue;
        if (!try_copy(gpu, dataset, index, input, &error))
            return false;
        doubt->copy_passes = error <= 1 && (error > 0 || !is_first);
        doubt->copied = input;
    }
    return true;
}

static bool try_outputs(struct gpu *gpu, const struct dataset *dataset, size_t index, struct doubt *doubt)
{
    double error = 0;
    if (doubt->start_passes && !try_copy(gpu, dataset, index, index, &error))
        return false;
    doubt->start_passes &= error <= 1;
    return (!doubt->constant_passes || try_constant(gpu, dataset, index, doubt)) &&
           (!doubt->copy_passes || try_copies(gpu, dataset, index, doubt));
}

static bool has_other_data(struct gpu *gpu, const struct dataset *dataset, size_t index, bool *differs)
{
    struct compare_args args = comparison_of(gpu, dataset, index, 0, CHECK_GUARDS);
    struct findings findings;
    args.want = dataset->data->kept[index].pristine;
    args.comparison = COMPARE_BITS;
    args.findings = gpu->reports.address;
    bool ok =
        gpu_report(gpu, KERNEL_COMPARE, &args, layout_bytes(args.layout) / 16, &findings, sizeof findings);
    *differs = ok && findings.mismatches;
    return ok;
}

/* If the set-up overwrites the input, drawing it anew changes nothing, and proves nothing. */
static bool try_input(struct gpu *gpu, struct dataset *dataset, size_t index, struct doubt *doubt)
{
    const struct workload *workload = dataset->workload;
    struct program reference;
    if (!inputs_make(gpu, dataset, (struct alteration){.redrawn = &workload->buffers[index]}, NULL) ||
        !has_other_data(gpu, dataset, index, &doubt->is_ignored))
        return false;
    if (!doubt->is_ignored)
        return true;
    bool ok = program_load(gpu, dataset, &workload->reference, &reference) &&
              program_queue_run(gpu, &reference, RESTORE_BUT_INPUTS);
    for (size_t i = 0; ok && doubt->is_ignored && i < workload->buffer_count; i++) {
        double error = 0;
        ok = !buffer_is_output(&workload->buffers[i]) || verify_quietly(gpu, dataset, i, &error);
        doubt->is_ignored = error <= 1;
    }
    return ok;
}

bool doubts_examine(struct gpu *gpu, struct dataset *dataset, struct doubt *doubts)
{
    size_t count = dataset->workload->buffer_count;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = (dataset->data->kind != DATA_TIMING || raise_doubts(gpu, dataset, i, &doubts[i])) &&
             try_outputs(gpu, dataset, i, &doubts[i]);
    uint64_t start = clock_ns();
    for (size_t i = 0; ok && i < count; i++) {
        doubts[i].is_ignored &= clock_ns() - start < INPUTS_LIMIT_NS;
        ok = !doubts[i].is_ignored || try_input(gpu, dataset, i, &doubts[i]);
    }
    return ok;
}
