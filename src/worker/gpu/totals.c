#include "worker/gpu/totals.h"

#include "worker/gpu/mismatch.h"
#include "worker/gpu/survey.h"

/* The total is judged as one output, whose size is that of the parts before they cancel. */
static struct allowance total_allowance(const struct dataset *dataset, struct output_facts facts,
                                        const struct survey *want)
{
    facts.values = (struct magnitudes){1, want->absolute_sum, want->absolute_sum, false};
    struct allowance allowance = tolerance_of(&facts, &dataset->data->inputs).allowance;
    allowance.ulps = 0;
    return allowance;
}

static bool judge_total(struct gpu *gpu, const struct dataset *dataset, size_t index, size_t field_index,
                        uint32_t lane)
{
    const struct buffer *buffer = &dataset->workload->buffers[index];
    const struct field *field = &buffer->fields[field_index];
    const struct array *array = &dataset->arrays[index];
    const struct kept *kept = &dataset->data->kept[index];
    enum scalar scalar = field->type.scalar;
    const struct view view = {type_bytes(buffer->type), field->offset + lane * scalar_bytes(scalar), 1,
                              scalar_encoding(scalar)};
    struct survey got, want;
    if (!survey_view(gpu, array, view, array->base, 0, &got) ||
        !survey_view(gpu, array, view, kept->expected, 0, &want))
        return false;
    struct allowance allowance = total_allowance(dataset, kept->facts[field_index], &want);
    /* Integers wrap round, as they will on the host. */
    enum scalar total = scalar_is_float(scalar) ? SCALAR_FLOAT64 : scalar;
    bits64 got_bits = got.integer_sum & number_mask(view.encoding),
           want_bits = want.integer_sum & number_mask(view.encoding);
    if (scalar_is_float(scalar)) {
        got_bits = float_encode(total, got.not_finite ? NAN : got.sum);
        want_bits = float_encode(total, want.not_finite ? NAN : want.sum);
        /* The survey adds them in no fixed order. */
        allowance.atol = fmax(allowance.atol, 0x1p-46 * want.absolute_sum);
    }
    double error = number_error(scalar_encoding(total), allowance, got_bits, want_bits, 0);
    result_raise_error(&gpu->result, error);
    return error <= 1 ||
           result_fail(&gpu->result, &gpu->arena, OUTCOME_WRONG, "the sum of %s%s%s is %s; expected %s%s",
                       buffer->name, field->name ? "." : "", field->name ? field->name : "",
                       scalar_format(total, got_bits).text, scalar_format(total, want_bits).text,
                       allowance_text(&gpu->arena, allowance));
}

bool totals_judge(struct gpu *gpu, const struct dataset *dataset, size_t index)
{
    const struct buffer *buffer = &dataset->workload->buffers[index];
    for (size_t field = 0; field < buffer->field_count; field++)
        for (uint32_t lane = 0; lane < buffer->fields[field].type.lanes; lane++)
            if (!judge_total(gpu, dataset, index, field, lane))
                return false;
    return true;
}
