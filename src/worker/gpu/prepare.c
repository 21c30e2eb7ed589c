#include "worker/gpu/prepare.h"

#include "worker/gpu/verify.h"
#include "worker/tolerance.h"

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
        ok = (got > 0 ||
              error_set(&gpu->err, ERROR_INPUT, "cannot read %s: it has become shorter", file->path)) &&
             upload(gpu, base + GUARD_BYTES + plane * layout.stride + within, chunk, (size_t)got);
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
    for (uint64_t plane = 0; fill->kind == FILL_COPY && plane < copy->layout.planes; plane++)
        if (!gpu_queue_copy(gpu, array_plane(copy, plane), array_plane(original, plane),
                            copy->layout.plane_bytes))
            return false;
    return true;
}

static bool make_inputs(struct gpu *gpu, struct dataset *dataset)
{
    const struct workload *workload = dataset->workload;
    size_t count = workload->buffer_count;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok =
            workload->buffers[i].role == ROLE_SCRATCH ||
            array_queue_poison(gpu, &dataset->residents[i].array, dataset->residents[i].array.memory.address);
    for (size_t i = 0; ok && i < count; i++)
        ok = !buffer_is_input(&workload->buffers[i]) || fill_input(gpu, dataset, i);
    for (size_t i = 0; ok && i < count; i++)
        ok = copy_input(gpu, dataset, i);
    if (ok && workload->setup.present && !run_untimed(gpu, dataset, &workload->setup))
        return blame_input(gpu, "the setup", "");
    for (size_t i = 0; ok && i < count; i++) {
        const struct resident *resident = &dataset->residents[i];
        ok = gpu_queue_copy(gpu, resident->pristine.address, resident->array.memory.address,
                            resident->pristine.bytes);
    }
    return (ok && verify_seal(gpu, dataset, false)) || blame_input(gpu, "making the inputs", "");
}

static bool keep_expected(struct gpu *gpu, const struct dataset *dataset, size_t index)
{
    const struct buffer *buffer = &dataset->workload->buffers[index];
    const struct array *array = &dataset->residents[index].array;
    struct allocation expected = dataset->residents[index].expected;
    if (!buffer->expect.path && !buffer->expect_like)
        return gpu_queue_copy(gpu, expected.address, array->memory.address, expected.bytes);
    return array_queue_poison(gpu, array, expected.address) &&
           (buffer->expect.path
                ? upload_file(gpu, &buffer->expect, array->layout, expected.address)
                : gpu_queue_copy(gpu, expected.address + GUARD_BYTES,
                                 array_plane(&dataset->residents[buffer->expect_like - 1].array, 0),
                                 array->layout.plane_bytes));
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
    return ok && verify_seal(gpu, dataset, true);
}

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
        *largest = input.largest > 0 && input.count > largest->count ? input : *largest;
    }
    return true;
}

/* Says why comparing this output would show little, or gives null. */
static const char *weakness(struct gpu *gpu, const struct buffer *buffer, struct tolerance tolerance,
                            struct magnitudes expected)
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
                            "the reference gives only zeros in %s, which shows little. Check the inputs' "
                            "fills, and the symbols",
                            buffer->name);
    if (expected.largest > 0 && tolerance.atol >= expected.largest)
        return arena_printf(
            &gpu->arena,
            "zeros would pass for %s: its values reach %.3g, and its atol is %.3g. Set a smaller "
            "`atol`, or add a small `also_at` size",
            buffer->name, expected.largest, tolerance.atol);
    return NULL;
}

static bool set_tolerances(struct gpu *gpu, struct dataset *dataset, struct texts *warnings)
{
    const struct workload *workload = dataset->workload;
    struct magnitudes input = {0}, expected;
    const char *emptiness = NULL;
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
        const char *doubt = workload->label[0] ? NULL : weakness(gpu, buffer, resident->tolerance, expected);
        if (doubt)
            texts_add(warnings, &gpu->arena, doubt);
        emptiness = doubt && !expected.count ? doubt : emptiness;
        checks_something |= expected.count > 0;
    }
    return checks_something || !emptiness ||
           result_fail(&gpu->result, &gpu->arena, OUTCOME_WRONG, "%s", emptiness);
}

bool dataset_prepare(struct gpu *gpu, struct dataset *dataset, struct texts *warnings)
{
    gpu->stage = dataset->workload->label;
    return make_inputs(gpu, dataset) && make_expected(gpu, dataset) && set_tolerances(gpu, dataset, warnings);
}
