#include "worker/gpu/dataset.h"

#include <string.h>

enum { PLANE_ALIGNMENT = 256 };

struct layout layout_of(const struct buffer *buffer, uint64_t count)
{
    uint64_t bytes = count * type_bytes(buffer->type);
    return (struct layout){
        .plane_bytes = bytes,
        .stride = (bytes + PLANE_ALIGNMENT - 1) / PLANE_ALIGNMENT * PLANE_ALIGNMENT + GUARD_BYTES,
        .planes = MAX(buffer->planes, 1),
    };
}

/*
 * Poison is what outputs and guard bands hold until they are written: for floats, a NaN that no arithmetic
 * yields. It differs between buffers, or a copy that overran two would pass. It differs between seeds,
 * because for integers any pattern is some element's right value.
 */
static uint64_t poison_for(enum scalar scalar, size_t index, uint64_t seed)
{
    uint64_t salt = (index + seed % 113 * 37) % 113;
    switch (scalar_encoding(scalar).format) {
    case FORMAT_HALF:
    case FORMAT_BFLOAT:
        return (0xFF81 + salt) * UINT64_C(0x0001000100010001);
    case FORMAT_SINGLE:
    case FORMAT_DOUBLE:
        return (0xFFF5A500 + salt) * UINT64_C(0x0000000100000001);
    case FORMAT_INTEGER:
        break;
    }
    return (0x8B + salt) * UINT64_C(0x0101010101010101);
}

CUdeviceptr array_plane(const struct array *array, uint64_t plane)
{
    return array->memory.address + GUARD_BYTES + plane * array->layout.stride;
}

CUdeviceptr array_argument(const struct array *array, const struct buffer *buffer)
{
    return buffer->planes ? array->table.address : array_plane(array, 0);
}

struct array *dataset_array(struct gpu *gpu, const struct dataset *dataset, size_t index)
{
    return dataset->workload->buffers[index].role == ROLE_SCRATCH ? &gpu->scratch[index]
                                                                  : &dataset->residents[index].array;
}

static bool array_shape(struct gpu *gpu, struct array *array, const struct buffer *buffer, uint64_t count)
{
    array->layout = layout_of(buffer, count);
    if (!gpu_reserve(gpu, &array->memory, layout_bytes(array->layout)) ||
        !gpu_reserve(gpu, &array->table, buffer->planes * sizeof(CUdeviceptr)))
        return false;
    if (!buffer->planes)
        return true;
    CUdeviceptr *table = arena_new(&gpu->arena, buffer->planes, sizeof *table);
    for (uint32_t plane = 0; plane < buffer->planes; plane++)
        table[plane] = array_plane(array, plane);
    return gpu_check(
        gpu,
        driver.cuMemcpyHtoDAsync(array->table.address, table, buffer->planes * sizeof *table, gpu->stream),
        "a copy");
}

uint64_t dataset_bytes(const struct workload *workload)
{
    uint64_t total = 0;
    for (size_t i = 0; i < workload->buffer_count; i++) {
        const struct buffer *buffer = &workload->buffers[i];
        uint64_t copies = 1U + buffer_is_input(buffer) + buffer_is_output(buffer);
        total += copies * layout_bytes(layout_of(buffer, buffer->count));
    }
    return total;
}

bool dataset_allocate(struct gpu *gpu, struct dataset *dataset)
{
    for (size_t i = 0; i < dataset->workload->buffer_count; i++) {
        const struct buffer *buffer = &dataset->workload->buffers[i];
        struct resident *resident = &dataset->residents[i];
        if (buffer->role == ROLE_SCRATCH)
            continue;
        uint64_t bytes = layout_bytes(layout_of(buffer, buffer->count));
        resident->array.poison = poison_for(buffer->type.scalar, i, dataset->seed);
        if (!array_shape(gpu, &resident->array, buffer, buffer->count) ||
            !gpu_reserve(gpu, &resident->pristine, buffer_is_input(buffer) ? bytes : 0) ||
            !gpu_reserve(gpu, &resident->expected, buffer_is_output(buffer) ? bytes : 0))
            return false;
    }
    return true;
}

void dataset_free(struct dataset *dataset)
{
    for (size_t i = 0; i < dataset->workload->buffer_count; i++) {
        struct resident *resident = &dataset->residents[i];
        gpu_release(&resident->array.memory);
        gpu_release(&resident->array.table);
        gpu_release(&resident->pristine);
        gpu_release(&resident->expected);
    }
}

bool dataset_fit_scratch(struct gpu *gpu, const struct dataset *dataset, const struct plan *plan)
{
    for (size_t i = 0; i < dataset->workload->buffer_count; i++) {
        const struct buffer *buffer = &dataset->workload->buffers[i];
        if (buffer->role != ROLE_SCRATCH)
            continue;
        uint64_t count = i < plan->buffer_count ? plan->scratch_counts[i] : 0;
        double bytes = (double)count * type_bytes(buffer->type) * MAX(buffer->planes, 1);
        gpu->scratch[i].poison = poison_for(buffer->type.scalar, i, dataset->seed);
        if (bytes <= (double)gpu->target.memory_bytes && array_shape(gpu, &gpu->scratch[i], buffer, count))
            continue;
        if (gpu->result.outcome != OUTCOME_OK) /* a copy failed, and that is the reason to give */
            return false;
        return result_fail(&gpu->result, &gpu->arena, OUTCOME_SKIPPED,
                           "out of GPU memory: %s needs %s, and %s is free", buffer->name,
                           format_bytes((uint64_t)fmin(bytes, 0x1p63)).text,
                           format_bytes(gpu_free_bytes()).text);
    }
    return true;
}

bool array_queue_poison(struct gpu *gpu, const struct array *array, CUdeviceptr address)
{
    return gpu_check(gpu,
                     driver.cuMemsetD32Async(address, (unsigned)array->poison,
                                             layout_bytes(array->layout) / 4, gpu->stream),
                     "a memset");
}

bool array_queue_fill(struct gpu *gpu, const struct array *array, struct fill_args args)
{
    args.base = array->memory.address;
    args.layout = array->layout;
    return gpu_queue_helper(gpu, KERNEL_FILL, &args, array->layout.plane_bytes / args.encoding.bytes);
}

bool dataset_queue_restore(struct gpu *gpu, const struct dataset *dataset, enum restoring restoring)
{
    for (size_t i = 0; i < dataset->workload->buffer_count; i++) {
        const struct buffer *buffer = &dataset->workload->buffers[i];
        const struct array *array = dataset_array(gpu, dataset, i);
        if (restoring == RESTORE_FOR_TIMING && (buffer->role == ROLE_IN || buffer->role == ROLE_OUT))
            continue;
        CUdeviceptr address = array->memory.address, pristine = dataset->residents[i].pristine.address;
        bool queued = buffer_is_input(buffer)
                          ? gpu_queue_copy(gpu, address, pristine, layout_bytes(array->layout))
                          : array_queue_poison(gpu, array, address);
        if (!queued)
            return false;
    }
    return true;
}

static void write_address(struct gpu *gpu, const struct dataset *dataset, struct pointer pointer, char *bytes)
{
    const struct array *array = dataset_array(gpu, dataset, pointer.buffer);
    CUdeviceptr address = array_argument(array, &dataset->workload->buffers[pointer.buffer]) + pointer.into;
    memcpy(bytes + pointer.offset, &address, sizeof address);
}

void dataset_bind_argument(struct gpu *gpu, const struct dataset *dataset, const struct argument *argument)
{
    switch (argument->kind) {
    case ARGUMENT_VALUE:
        break;
    case ARGUMENT_STRUCT:
    case ARGUMENT_BUFFER:
    case ARGUMENT_POINTER:
        for (size_t i = 0; i < argument->pointer_count; i++)
            write_address(gpu, dataset, argument->pointers[i], (char *)argument->bytes);
        break;
    }
}
