#include "worker/gpu/prepare.h"

#include "worker/gpu/inputs.h"
#include "worker/gpu/survey.h"
#include "worker/gpu/verify.h"

/* What goes wrong while the timing data is made is a fault of the space file, and of no variant. */
static bool blame_inputs(struct gpu *gpu, const struct dataset *dataset)
{
    if (gpu->err.kind || dataset->data->kind != DATA_TIMING)
        return false;
    const struct error hinted = gpu->err;
    error_write(&gpu->err, gpu->result.outcome == OUTCOME_SKIPPED ? ERROR_MACHINE : ERROR_INPUT, "%s",
                gpu->result.reason);
    return error_hint(&gpu->err, "%s", hinted.hint);
}

static bool make_pristine(struct gpu *gpu, struct dataset *dataset, struct texts *warnings)
{
    struct texts changed = {0};
    bool ok = inputs_make(gpu, dataset, (struct alteration){0}, &changed);
    for (size_t i = 0; ok && i < dataset->workload->buffer_count; i++) {
        const struct array *array = &dataset->arrays[i];
        CUdeviceptr pristine = dataset->data->kept[i].pristine;
        ok = !pristine || gpu_queue_copy(gpu, pristine, array->base, layout_bytes(array->layout));
    }
    for (size_t i = 0; i < changed.count; i++)
        texts_add_once(warnings, &gpu->arena,
                       arena_printf(&gpu->arena,
                                    "the setup changes the __device__ variable %s, and no other kernel will "
                                    "see that: list it under `symbols`",
                                    changed.items[i]));
    dataset->holds_inputs = ok && !dataset->site_count && !dataset->workload->texture_count;
    return (ok && verify_note_checksums(gpu, dataset, COPY_PRISTINE)) || blame_inputs(gpu, dataset);
}

/* The right output comes from a file, from an input, or from what the reference has just written. */
static bool keep_expected(struct gpu *gpu, const struct dataset *dataset, size_t index)
{
    const struct buffer *buffer = &dataset->workload->buffers[index];
    const struct array *array = &dataset->arrays[index];
    CUdeviceptr expected = dataset->data->kept[index].expected;
    bool ok = !(buffer->expect.path || buffer->expect_like) || array_queue_poison(gpu, array);
    if (ok && buffer->expect.path)
        ok = inputs_upload_file(gpu, dataset, index, &buffer->expect);
    else if (ok && buffer->expect_like)
        ok = gpu_queue_copy(gpu, array_plane(array, 0),
                            dataset->data->kept[buffer->expect_like - 1].pristine + GUARD_BYTES,
                            array->layout.plane_bytes);
    return ok && gpu_queue_copy(gpu, expected, array->base, layout_bytes(array->layout));
}

static bool make_expected(struct gpu *gpu, struct dataset *dataset)
{
    const struct workload *workload = dataset->workload;
    struct program program;
    double time_ns = 0;
    bool ok =
        !workload->reference.present || (program_load(gpu, dataset, &workload->reference, &program) &&
                                         verify_program(gpu, &program, RESTORE_ALL, CHECK_INPUTS, &time_ns));
    if (dataset->data->kind == DATA_TIMING)
        dataset->reference_ns = time_ns;
    for (size_t i = 0; ok && i < workload->buffer_count; i++)
        ok = !buffer_is_output(&workload->buffers[i]) || keep_expected(gpu, dataset, i);
    return ok && verify_note_checksums(gpu, dataset, COPY_EXPECTED);
}

bool example_make(struct gpu *gpu, struct dataset *dataset, struct texts *warnings)
{
    struct example *data = dataset->data;
    data->is_calibrated = false;
    data->noise_margin = 0;
    data->is_made = make_pristine(gpu, dataset, warnings) && make_expected(gpu, dataset) &&
                    survey_example(gpu, dataset, warnings);
    return data->is_made;
}
