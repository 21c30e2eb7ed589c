#include "worker/gpu/inputs.h"

#include "base/fingerprint.h"
#include "worker/gpu/homes.h"
#include "worker/gpu/live.h"
#include "worker/gpu/pattern.h"
#include "worker/gpu/verify.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* In place, as each number gets shorter. */
static void narrow(char *chunk, uint64_t bytes, enum scalar scalar, uint64_t wider_bytes)
{
    struct encoding encoding = scalar_encoding(scalar);
    enum scalar wider = wider_bytes == sizeof(float) ? SCALAR_FLOAT32 : SCALAR_FLOAT64;
    const char *from = chunk;
    for (uint64_t at = 0; at < bytes; at += encoding.bytes) {
        uint64_t bits = 0;
        for (unsigned part = 0; part < scalar_numbers(scalar); part++, from += wider_bytes)
            bits |= float_encode(scalar, float_decode(wider, scalar_load(from, (unsigned)wider_bytes)))
                    << part * encoding.bits;
        memcpy(chunk + at, &bits, encoding.bytes);
    }
}

/* `at` counts the bytes of all planes, without the guard bands between them. */
static bool upload_piece(struct gpu *gpu, const char *piece, uint64_t bytes, uint64_t at,
                         struct layout layout, CUdeviceptr base)
{
    for (uint64_t done = 0, part = 0; done < bytes; done += part) {
        uint64_t plane = (at + done) / layout.plane_bytes, within = (at + done) % layout.plane_bytes;
        part = MIN(layout.plane_bytes - within, bytes - done);
        if (!gpu_upload(gpu, base + GUARD_BYTES + plane * layout.stride + within, piece + done, part))
            return false;
    }
    return true;
}

static bool refuse_changed_file(struct gpu *gpu, const struct data_file *file)
{
    error_write(&gpu->err, ERROR_INPUT, "%s has changed since this run began", file->path);
    return error_hint(&gpu->err, "nothing was measured on the new data; tune again to use it");
}

/* Results are stored under the file's digest, so what goes to the GPU must still have that digest. */
bool inputs_upload_file(struct gpu *gpu, const struct dataset *dataset, size_t index,
                        const struct data_file *file)
{
    const enum scalar scalar = dataset->workload->buffers[index].type.scalar;
    const struct layout layout = dataset->arrays[index].layout;
    int descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_errno(&gpu->err, "cannot read %s", file->path);
    uint64_t widening = file->wider_bytes ? 8 * file->wider_bytes / scalar_encoding(scalar).bits : 1;
    uint64_t total = layout.planes * layout.plane_bytes * widening;
    char *piece = memory_new(MIN(total, DIGEST_PIECE_BYTES), 1);
    struct key digest = {0};
    bool ok = true;
    for (uint64_t done = 0; ok && done < total; done += DIGEST_PIECE_BYTES) {
        uint64_t bytes = MIN(total - done, DIGEST_PIECE_BYTES);
        ok = pread(descriptor, piece, bytes, (off_t)(file->offset + done)) == (ssize_t)bytes ||
             refuse_changed_file(gpu, file);
        digest = key_join(digest, key_of(piece, bytes));
        if (ok && file->wider_bytes)
            narrow(piece, bytes / widening, scalar, file->wider_bytes);
        homes_relocate(dataset, piece, bytes / widening);
        ok = ok &&
             upload_piece(gpu, piece, bytes / widening, done / widening, layout, dataset->arrays[index].base);
    }
    free(piece);
    close(descriptor);
    return ok && (key_equal(digest, file->digest) || refuse_changed_file(gpu, file));
}

/* `name` is for the reason. */
static bool run_untimed(struct gpu *gpu, struct dataset *dataset, const struct plan *plan, const char *name,
                        struct texts *changed)
{
    struct program program;
    bool ok = program_load(gpu, dataset, plan, &program) &&
              program_queue_run(gpu, &program, RESTORE_BUT_INPUTS) &&
              (dataset->is_bare ? gpu_wait(gpu, true) : verify_buffers(gpu, dataset, CHECK_GUARDS)) &&
              (!changed || variables_find_changed(gpu, program.variables, changed));
    if (gpu->result.outcome != OUTCOME_OK) {
        gpu->result.reason = arena_printf(&gpu->arena, "%s failed%s%s: %s", name, gpu->stage[0] ? " " : "",
                                          gpu->stage, gpu->result.reason);
        gpu->stage = "";
    }
    return ok;
}

struct pattern inputs_pattern(const struct dataset *dataset, const struct buffer *buffer,
                              const struct field *field, struct alteration alteration)
{
    const struct example *data = dataset->data;
    enum scalar scalar = field->type.scalar;
    if (buffer == alteration.redrawn)
        return pattern_of(dataset->workload, buffer, field, DATA_TIMING, ~data->seed);
    struct pattern pattern = pattern_of(dataset->workload, buffer, field, data->kind, data->seed);
    if (buffer->is_live && !data_kind_row(data->kind)->varies) {
        const struct extremes extremes = dataset->live_extremes[buffer - dataset->workload->buffers];
        pattern = (struct pattern){
            .shape = SHAPE_KEPT, .seed = pattern.seed, .bottom = extremes.least, .top = extremes.greatest};
    }
    /* A step of an 8-bit float, or of one narrower than the main inputs, is far more than any rounding. */
    bool is_fine_enough = scalar_bytes(scalar) > 1 && scalar_row(scalar)->epsilon <= data->inputs.epsilon;
    if (alteration.nudge > 0 && scalar_is_float(scalar) && is_fine_enough) {
        pattern.nudge = fmax(alteration.nudge, scalar_row(scalar)->epsilon);
        pattern.nudge_seed = key_join(key_of_number(pattern.seed), key_of_number(alteration.round)).low;
    }
    return pattern;
}

static bool fill_fields(struct gpu *gpu, const struct dataset *dataset, size_t index,
                        struct alteration alteration)
{
    const struct buffer *buffer = &dataset->workload->buffers[index];
    for (const struct field *field = buffer->fields;
         buffer->count && field < buffer->fields + buffer->field_count; field++) {
        struct pattern pattern = buffer_is_random(buffer) ? inputs_pattern(dataset, buffer, field, alteration)
                                                          : pattern_constant(field->range.bits);
        if (pattern.shape == SHAPE_KEPT && !live_queue_input(gpu, dataset, index))
            return false;
        if (!array_queue_fill(gpu, &dataset->arrays[index], view_of(buffer, field), pattern))
            return false;
    }
    return true;
}

static bool fill_input(struct gpu *gpu, struct dataset *dataset, size_t index, struct alteration alteration)
{
    const struct buffer *buffer = &dataset->workload->buffers[index];
    const struct fill *fill = &buffer->fill;
    const struct array *array = &dataset->arrays[index];
    switch (fill->kind) {
    case FILL_RANDOM:
    case FILL_CONSTANT:
        return fill_fields(gpu, dataset, index, alteration);
    case FILL_BYTES:
        dataset_bind_argument(gpu, dataset, &fill->data);
        return gpu_upload(gpu, array_plane(array, 0), fill->data.bytes, fill->data.size);
    case FILL_FILE:
        return inputs_upload_file(gpu, dataset, index, &fill->file);
    case FILL_PLAN:
        return run_untimed(gpu, dataset, &fill->plan,
                           arena_printf(&gpu->arena, "the fill of %s", buffer->name), NULL) ||
               (gpu->result.outcome == OUTCOME_CRASHED &&
                error_hint(&gpu->err, "at some index it divides by zero, or gives no finite number"));
    case FILL_LIVE:
        return live_queue_input(gpu, dataset, index);
    case FILL_COPY: /* copy_input does it, once the original is filled */
        break;
    }
    return true;
}

static bool copy_input(struct gpu *gpu, const struct dataset *dataset, size_t index)
{
    const struct fill *fill = &dataset->workload->buffers[index].fill;
    const struct array *copy = &dataset->arrays[index], *original = &dataset->arrays[fill->original];
    for (uint64_t plane = 0; plane < copy->layout.planes; plane++)
        if (!gpu_queue_copy(gpu, array_plane(copy, plane), array_plane(original, plane),
                            copy->layout.plane_bytes))
            return false;
    return true;
}

/* A bare buffer stays uninitialised unless it will be copied or read, padding and all. */
static bool blank_buffer(struct gpu *gpu, const struct dataset *dataset, size_t index)
{
    const struct buffer *buffer = &dataset->workload->buffers[index];
    const struct array *array = &dataset->arrays[index];
    if (!dataset->is_bare)
        return buffer->role == ROLE_SCRATCH || array_queue_poison(gpu, array);
    return (!buffer_is_input(buffer) && buffer->symbol < 0) ||
           gpu_queue_clear(gpu, array->memory.address, array->memory.bytes);
}

bool inputs_make(struct gpu *gpu, struct dataset *dataset, struct alteration alteration,
                 struct texts *changed)
{
    const struct workload *workload = dataset->workload;
    size_t count = workload->buffer_count;
    bool ok = true;
    dataset->holds_inputs = false;
    for (size_t i = 0; ok && i < count; i++)
        ok = blank_buffer(gpu, dataset, i);
    for (size_t i = 0; ok && i < count; i++)
        if (buffer_is_input(&workload->buffers[i]))
            ok = fill_input(gpu, dataset, i, alteration);
    for (size_t i = 0; ok && i < count; i++)
        if (workload->buffers[i].fill.kind == FILL_COPY)
            ok = copy_input(gpu, dataset, i);
    return ok &&
           (!workload->setup.present || run_untimed(gpu, dataset, &workload->setup, "the setup", changed));
}
