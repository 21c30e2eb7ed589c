#include "worker/gpu/survey.h"

#include "worker/tolerance.h"

static bool survey(struct gpu *gpu, const struct array *array, enum scalar scalar, CUdeviceptr copy,
                   struct magnitudes *magnitudes)
{
    struct survey_args args = {copy, gpu->reports.address, array->layout, array->poison,
                               scalar_encoding(scalar)};
    uint64_t count = array->layout.plane_bytes / scalar_bytes(scalar);
    const struct survey *found = &gpu->mailbox->survey;
    if (!gpu_check(gpu, driver.cuMemsetD8Async(args.survey, 0, sizeof *found, gpu->stream), "a memset") ||
        !gpu_queue_helper(gpu, KERNEL_SURVEY, &args, count) ||
        !gpu_check(gpu,
                   driver.cuMemcpyDtoHAsync(&gpu->mailbox->survey, args.survey, sizeof *found, gpu->stream),
                   "a copy") ||
        !gpu_wait(gpu, false))
        return false;
    /* A double's top bits are nearly its logarithm, so their mean is nearly the geometric mean's bits. */
    uint64_t not_zero = found->negative + found->positive;
    *magnitudes = (struct magnitudes){
        .count = count * array->layout.planes - found->unwritten - found->not_finite,
        .typical = float_decode(SCALAR_FLOAT64, not_zero ? found->logarithms / not_zero << 44 : 0),
        .largest = float_decode(SCALAR_FLOAT64, found->largest),
        .both_signs = found->negative && found->positive,
    };
    return true;
}

static bool survey_largest_input(struct gpu *gpu, const struct dataset *dataset, struct magnitudes *largest)
{
    for (size_t i = 0; i < dataset->workload->buffer_count; i++) {
        const struct buffer *buffer = &dataset->workload->buffers[i];
        const struct resident *resident = &dataset->residents[i];
        struct magnitudes input = {0};
        if (buffer_is_input(buffer) && scalar_is_float(buffer->type.scalar) &&
            !survey(gpu, &resident->array, buffer->type.scalar, resident->pristine.address, &input))
            return false;
        if (input.largest > 0 && input.count > largest->count)
            *largest = input;
    }
    return true;
}

/* Says why comparing this output would show little, or gives null. */
static const char *weak_check_warning(struct gpu *gpu, const struct buffer *buffer,
                                      struct tolerance tolerance, struct magnitudes expected)
{
    const struct survey *found = &gpu->mailbox->survey;
    if (!expected.count && found->not_finite)
        return arena_printf(
            &gpu->arena,
            "the reference gives only NaNs or infinities in %s. If the kernel reads %s, it needs "
            "`role: inout` and a fill",
            buffer->name, buffer->name);
    /* A lone small integer can equal the poison by chance. */
    if (!expected.count && found->unwritten * scalar_bytes(buffer->type.scalar) >= 4)
        return arena_printf(&gpu->arena, "the reference writes nothing to %s", buffer->name);
    if (expected.count > 1 && !found->negative && !found->positive)
        return arena_printf(&gpu->arena,
                            "the reference gives only zeros in %s, so the check proves little. Check how the "
                            "inputs and symbols are filled",
                            buffer->name);
    if (expected.largest > 0 && tolerance.atol >= expected.largest)
        return arena_printf(
            &gpu->arena,
            "zeros would pass for %s: its values reach %.3g, and its atol is %.3g. Set a smaller "
            "`atol`, or add a small `also_at` size",
            buffer->name, expected.largest, tolerance.atol);
    return NULL;
}

bool survey_set_tolerances(struct gpu *gpu, struct dataset *dataset, struct texts *warnings)
{
    const struct workload *workload = dataset->workload;
    struct magnitudes input = {0}, expected;
    const char *why_empty = NULL;
    bool checks_something = false;
    if (!survey_largest_input(gpu, dataset, &input))
        return false;
    for (size_t i = 0; i < workload->buffer_count; i++) {
        const struct buffer *buffer = &workload->buffers[i];
        struct resident *resident = &dataset->residents[i];
        if (!buffer_is_output(buffer))
            continue;
        if (!survey(gpu, &resident->array, buffer->type.scalar, resident->expected.address, &expected))
            return false;
        struct tolerance usual = tolerance_default(buffer->type.scalar, expected, input),
                         given = buffer->tolerance;
        resident->tolerance = (struct tolerance){given.rtol < 0 ? usual.rtol : given.rtol,
                                                 given.atol < 0 ? usual.atol : given.atol};
        checks_something |= expected.count > 0;
        bool is_tuned_size = !workload->label[0];
        const char *warning =
            is_tuned_size ? weak_check_warning(gpu, buffer, resident->tolerance, expected) : NULL;
        if (warning)
            texts_add(warnings, &gpu->arena, warning);
        if (warning && !expected.count)
            why_empty = warning;
    }
    return checks_something || !why_empty ||
           result_fail(&gpu->result, &gpu->arena, OUTCOME_WRONG, "%s", why_empty);
}
