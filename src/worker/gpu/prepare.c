#include "worker/gpu/prepare.h"

#include "worker/gpu/survey.h"
#include "worker/gpu/verify.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FILE_CHUNK_BYTES = 16 << 20 };

static bool upload(struct gpu *gpu, CUdeviceptr to, const void *from, size_t bytes)
{
    return gpu_check(gpu, driver.cuMemcpyHtoDAsync(to, from, bytes, gpu->stream), "a copy") &&
           gpu_wait(gpu, false);
}

static bool upload_file(struct gpu *gpu, const struct data_file *file, struct layout layout, CUdeviceptr base)
{
    int descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_errno(&gpu->err, "cannot read %s", file->path);
    char *chunk = memory_new(MIN(layout.plane_bytes, FILE_CHUNK_BYTES), 1);
    bool ok = true;
    for (uint64_t done = 0; ok && done < layout.planes * layout.plane_bytes;) {
        uint64_t plane = done / layout.plane_bytes, within = done % layout.plane_bytes;
        ssize_t got = pread(descriptor, chunk, MIN(layout.plane_bytes - within, FILE_CHUNK_BYTES),
                            (off_t)(file->offset + done));
        if (got > 0)
            ok = upload(gpu, base + GUARD_BYTES + plane * layout.stride + within, chunk, (size_t)got);
        else
            ok = error_set(&gpu->err, ERROR_INPUT, "cannot read %s: it has become shorter", file->path);
        done += (uint64_t)got;
    }
    free(chunk);
    close(descriptor);
    return ok;
}

static bool run_untimed(struct gpu *gpu, const struct dataset *dataset, const struct plan *plan)
{
    struct program program;
    bool ok = program_load(gpu, dataset, plan, &program) && dataset_fit_scratch(gpu, dataset, plan);
    for (size_t i = 0; ok && i < dataset->workload->buffer_count; i++)
        if (dataset->workload->buffers[i].role == ROLE_SCRATCH)
            ok = array_queue_poison(gpu, &gpu->scratch[i], gpu->scratch[i].memory.address);
    return ok && program_queue_symbols(gpu, &program) && program_queue_steps(gpu, &program) &&
           program_queue_collect(gpu, &program) && verify_buffers(gpu, dataset, CHECK_GUARDS);
}

/* What goes wrong while inputs are made is a fault of the space file, and of no variant. */
static bool blame_input(struct gpu *gpu, const char *what, const char *name)
{
    if (!gpu->err.kind)
        error_write(&gpu->err, gpu->result.outcome == OUTCOME_SKIPPED ? ERROR_MACHINE : ERROR_INPUT,
                    "%s%s failed%s%s: %s", what, name, gpu->stage[0] ? " at " : "", gpu->stage,
                    gpu->result.reason);
    return false;
}

static bool fill_input(struct gpu *gpu, const struct dataset *dataset, size_t index)
{
    const struct buffer *buffer = &dataset->workload->buffers[index];
    const struct fill *fill = &buffer->fill;
    const struct array *array = &dataset->residents[index].array;
    enum scalar scalar = buffer->type.scalar;
    struct fill_args args = {.bits = fill->bits, .span = 1, .encoding = scalar_encoding(scalar)};
    switch (fill->kind) {
    case FILL_RANDOM:
        args.seed = key_join(key_of_text(buffer->name), key_of_number(dataset->seed)).low;
        args.span = fill->span;
        args.low = fill->low;
        args.high = fill->high;
        args.bits = scalar_is_float(scalar) ? float_encode(scalar, fill->low) : fill->bits;
        return array_queue_fill(gpu, array, args);
    case FILL_CONSTANT:
        return array_queue_fill(gpu, array, args);
    case FILL_BYTES:
        dataset_bind_argument(gpu, dataset, &fill->data);
        return upload(gpu, array_plane(array, 0), fill->data.bytes, fill->data.size);
    case FILL_FILE:
        return upload_file(gpu, &fill->file, array->layout, array->memory.address);
    case FILL_PLAN:
        if (run_untimed(gpu, dataset, &fill->plan))
            return true;
        blame_input(gpu, "the fill of ", buffer->name);
        return error_hint(&gpu->err, "at some index it divides by zero, or gives no finite number");
    case FILL_COPY: /* copy_input does it, once the original is filled */
        break;
    }
    return true;
}

static bool copy_input(struct gpu *gpu, const struct dataset *dataset, size_t index)
{
    const struct fill *fill = &dataset->workload->buffers[index].fill;
    const struct array *copy = &dataset->residents[index].array,
                       *original = &dataset->residents[fill->original].array;
    for (uint64_t plane = 0; plane < copy->layout.planes; plane++)
        if (!gpu_queue_copy(gpu, array_plane(copy, plane), array_plane(original, plane),
                            copy->layout.plane_bytes))
            return false;
    return true;
}

/* Poisons every buffer, fills the inputs, runs the set-up, and keeps the outcome as the pristine copies. */
static bool make_inputs(struct gpu *gpu, struct dataset *dataset)
{
    const struct workload *workload = dataset->workload;
    size_t count = workload->buffer_count;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        if (workload->buffers[i].role != ROLE_SCRATCH)
            ok = array_queue_poison(gpu, &dataset->residents[i].array,
                                    dataset->residents[i].array.memory.address);
    for (size_t i = 0; ok && i < count; i++)
        if (buffer_is_input(&workload->buffers[i]))
            ok = fill_input(gpu, dataset, i);
    for (size_t i = 0; ok && i < count; i++)
        if (workload->buffers[i].fill.kind == FILL_COPY)
            ok = copy_input(gpu, dataset, i);
    if (ok && workload->setup.present && !run_untimed(gpu, dataset, &workload->setup))
        return blame_input(gpu, "the setup", "");
    for (size_t i = 0; ok && i < count; i++) {
        const struct resident *resident = &dataset->residents[i];
        ok = gpu_queue_copy(gpu, resident->pristine.address, resident->array.memory.address,
                            resident->pristine.bytes);
    }
    return (ok && verify_note_checksums(gpu, dataset, COPY_PRISTINE)) ||
           blame_input(gpu, "making the inputs", "");
}

/* The expected copy comes from a file, from an input, or from what the reference has just written. */
static bool keep_expected(struct gpu *gpu, const struct dataset *dataset, size_t index)
{
    const struct buffer *buffer = &dataset->workload->buffers[index];
    const struct array *array = &dataset->residents[index].array;
    struct allocation expected = dataset->residents[index].expected;
    if (!buffer->expect.path && !buffer->expect_like)
        return gpu_queue_copy(gpu, expected.address, array->memory.address, expected.bytes);
    if (!array_queue_poison(gpu, array, expected.address))
        return false;
    if (buffer->expect.path)
        return upload_file(gpu, &buffer->expect, array->layout, expected.address);
    const struct array *input = &dataset->residents[buffer->expect_like - 1].array;
    return gpu_queue_copy(gpu, expected.address + GUARD_BYTES, array_plane(input, 0),
                          array->layout.plane_bytes);
}

static bool make_expected(struct gpu *gpu, struct dataset *dataset)
{
    const struct workload *workload = dataset->workload;
    struct program program;
    double time_ns = 0;
    bool ok = !workload->reference.present || (program_load(gpu, dataset, &workload->reference, &program) &&
                                               verify_program(gpu, &program, CHECK_INPUTS, &time_ns));
    for (size_t i = 0; ok && i < workload->buffer_count; i++)
        ok = keep_expected(gpu, dataset, i);
    return ok && verify_note_checksums(gpu, dataset, COPY_EXPECTED);
}

bool dataset_prepare(struct gpu *gpu, struct dataset *dataset, struct texts *warnings)
{
    gpu->stage = dataset->workload->label;
    return make_inputs(gpu, dataset) && make_expected(gpu, dataset) &&
           survey_set_tolerances(gpu, dataset, warnings);
}
