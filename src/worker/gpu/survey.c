#include "worker/gpu/survey.h"

#include "worker/gpu/pattern.h"
#include "worker/requests.h"

bool survey_view(struct gpu *gpu, const struct array *array, struct view view, CUdeviceptr base,
                 CUdeviceptr start, struct survey *found)
{
    struct survey_args args = {base, start, gpu->reports.address, array->layout, view, array->poison};
    return gpu_report(gpu, KERNEL_SURVEY, &args, view_scalars(view, array->layout), found, sizeof *found);
}

/* A double's top bits are nearly its logarithm, so their mean is nearly the geometric mean's bits. */
static double typical_of(struct sizes sizes)
{
    uint64_t count = sizes.negative + sizes.positive;
    return float_decode(SCALAR_FLOAT64, count ? sizes.logarithms / count << 44 : 0);
}

static struct magnitudes magnitudes_of(const struct survey *found, uint64_t numbers)
{
    return (struct magnitudes){
        .count = numbers - found->unwritten - found->not_finite,
        .typical = typical_of(found->values),
        .largest = float_decode(SCALAR_FLOAT64, found->values.largest),
        .both_signs = found->values.negative && found->values.positive,
    };
}

static bool looks_like_indexes(const struct buffer *buffer, const struct field *field)
{
    return buffer_is_random(buffer) && !scalar_is_float(field->type.scalar) && field->range.span &&
           field->range.span - 1 < number_mask(scalar_encoding(field->type.scalar));
}

static uint64_t varied_floats(const struct buffer *buffer, const struct field *field)
{
    return scalar_is_float(field->type.scalar) && buffer->fill.kind != FILL_CONSTANT
               ? field_numbers(buffer, field)
               : 0;
}

/* A kernel may compute in the type of these, and not in that of a few narrow scales or weights beside them.
 */
static bool is_main_input(const struct workload *workload, const struct buffer *buffer,
                          const struct field *field)
{
    enum { MAIN_SHARE = 16 };
    uint64_t longest = 1;
    for (const struct buffer *other = workload->buffers; other < workload->buffers + workload->buffer_count;
         other++)
        for (size_t i = 0; other->role == ROLE_IN && i < other->field_count; i++)
            longest = MAX(longest, varied_floats(other, &other->fields[i]));
    return MAIN_SHARE * varied_floats(buffer, field) >= longest;
}

static bool survey_input(struct gpu *gpu, struct dataset *dataset, size_t index, const struct field *field)
{
    const struct buffer *buffer = &dataset->workload->buffers[index];
    struct input_facts *facts = &dataset->data->inputs;
    uint64_t numbers = field_numbers(buffer, field);
    struct survey found;
    facts->next_longest = fmax(facts->next_longest, fmin(facts->longest, (double)numbers));
    facts->longest = fmax(facts->longest, (double)numbers);
    if (looks_like_indexes(buffer, field))
        facts->indexes = fmax(facts->indexes, (double)numbers);
    if (!scalar_is_float(field->type.scalar))
        return true;
    if (is_main_input(dataset->workload, buffer, field))
        facts->epsilon = fmax(facts->epsilon, scalar_row(field->type.scalar)->epsilon);
    if (numbers <= facts->floats.count)
        return true;
    if (!survey_view(gpu, &dataset->arrays[index], view_of(buffer, field),
                     dataset->data->kept[index].pristine, 0, &found))
        return false;
    if (found.values.largest) {
        facts->floats = magnitudes_of(&found, numbers);
        facts->floats_are_random = buffer_is_random(buffer) && scalar_bytes(field->type.scalar) > 1;
    }
    return true;
}

/* Says why comparing this output would show little, or gives null. */
static const char *weak_check_warning(struct gpu *gpu, const char *name, const struct output_facts *facts,
                                      const struct survey *found, double atol)
{
    const struct magnitudes *values = &facts->values;
    if (!values->count && found->not_finite)
        return arena_printf(
            &gpu->arena,
            "the reference gives only NaNs or infinities in %s. If the kernel reads %s, it needs "
            "`role: inout` and a fill",
            name, name);
    /* A lone small integer can equal the poison by chance. */
    if (!values->count && found->unwritten * scalar_encoding(facts->scalar).bits >= 32)
        return arena_printf(&gpu->arena, "the reference writes nothing to %s", name);
    if (values->count > 1 && found->absolute_sum == 0)
        return arena_printf(&gpu->arena,
                            "the reference gives only zeros in %s, so the check proves little. Check how the "
                            "inputs and symbols are filled",
                            name);
    if (values->largest > 0 && atol >= values->largest)
        return arena_printf(
            &gpu->arena,
            "zeros would pass for %s: its values reach %.3g, and its atol is %.3g. Set a smaller "
            "`atol`, or add a small `also_at` size",
            name, values->largest, atol);
    return NULL;
}

/* What the outputs have shown so far. */
struct outputs {
    struct texts warnings;
    const char *why_empty;
    bool checks_something;
};

static bool survey_output(struct gpu *gpu, struct dataset *dataset, size_t index, size_t field_index,
                          struct outputs *outputs)
{
    const struct buffer *buffer = &dataset->workload->buffers[index];
    const struct field *field = &buffer->fields[field_index];
    struct kept *kept = &dataset->data->kept[index];
    struct output_facts *facts = &kept->facts[field_index];
    bool is_in_place = buffer->matching == MATCH_IN_PLACE;
    struct survey found;
    if (!survey_view(gpu, &dataset->arrays[index], view_of(buffer, field), kept->expected,
                     is_in_place ? kept->pristine : 0, &found))
        return false;
    *facts = (struct output_facts){
        .scalar = field->type.scalar,
        .given = field->tolerance,
        .values = magnitudes_of(&found, field_numbers(buffer, field)),
        .typical_change = typical_of(found.changes),
        .can_be_nudged =
            is_in_place && kept->fields[field_index].noise && dataset->workload->reference.present,
    };
    facts->timing_scale = output_scale(&dataset->examples[DATA_TIMING].kept[index].facts[field_index]);
    kept->fields[field_index].tolerance = tolerance_of(facts, &dataset->data->inputs);
    kept->not_finite += found.not_finite;

    const char *name =
        field->name ? arena_printf(&gpu->arena, "%s.%s", buffer->name, field->name) : buffer->name;
    const char *warning =
        weak_check_warning(gpu, name, facts, &found, kept->fields[field_index].tolerance.allowance.atol);
    if (warning)
        texts_add(&outputs->warnings, &gpu->arena, warning);
    if (warning && !facts->values.count)
        outputs->why_empty = warning;
    if (buffer->symbol >= 0 && found.changes.largest)
        texts_add_once(&outputs->warnings, &gpu->arena, variable_warning(&gpu->arena, buffer->name));
    outputs->checks_something |= facts->values.count > 0;
    return true;
}

/* The timing data may give some NaNs or infinities too, as a mask does. */
static bool judge_other_kind(struct gpu *gpu, struct dataset *dataset, struct texts *warnings)
{
    const struct workload *workload = dataset->workload;
    for (size_t i = 0; i < workload->buffer_count; i++) {
        uint64_t usual = dataset->examples[DATA_TIMING].kept[i].not_finite;
        if (dataset->data->kept[i].not_finite <= usual + usual / 8)
            continue;
        dataset->data->is_usable = false;
        if (!workload->label[0])
            return result_fail(&gpu->result, &gpu->arena, OUTCOME_WRONG, "it gives NaN or infinity in %s",
                               workload->buffers[i].name);
        texts_add(warnings, &gpu->arena,
                  arena_printf(
                      &gpu->arena,
                      "nothing was checked on %s data at %s: the reference gives NaN or infinity in %s there",
                      data_kind_row(dataset->data->kind)->name, workload->label, workload->buffers[i].name));
    }
    return true;
}

bool survey_example(struct gpu *gpu, struct dataset *dataset, struct texts *warnings)
{
    const struct workload *workload = dataset->workload;
    struct example *data = dataset->data;
    struct outputs outputs = {0};
    bool ok = true;
    data->inputs = (struct input_facts){.kind = data->kind};
    data->is_usable = true;
    for (size_t i = 0; i < workload->buffer_count; i++)
        for (size_t k = 0;
             ok && buffer_is_input(&workload->buffers[i]) && k < workload->buffers[i].field_count; k++)
            ok = survey_input(gpu, dataset, i, &workload->buffers[i].fields[k]);
    for (size_t i = 0; i < workload->buffer_count; i++) {
        data->kept[i].not_finite = 0;
        for (size_t k = 0;
             ok && buffer_is_output(&workload->buffers[i]) && k < workload->buffers[i].field_count; k++)
            ok = survey_output(gpu, dataset, i, k, &outputs);
    }
    if (!ok || data->kind != DATA_TIMING)
        return ok && judge_other_kind(gpu, dataset, warnings);
    if (workload->label[0])
        return true;
    texts_merge(warnings, &gpu->arena, &outputs.warnings);
    return outputs.checks_something || !outputs.why_empty ||
           result_fail(&gpu->result, &gpu->arena, OUTCOME_WRONG, "%s", outputs.why_empty);
}
