#include "worker/gpu/dataset.h"

#include "cuda/launching.h"
#include "worker/gpu/homes.h"
#include "worker/gpu/pattern.h"
#include "worker/gpu/textures.h"

#include <string.h>

struct layout layout_of(const struct buffer *buffer, uint64_t count)
{
    uint64_t bytes = count * type_bytes(buffer->type);
    return (struct layout){bytes, round_up(bytes, BUFFER_ALIGNMENT) + GUARD_BYTES, MAX(buffer->planes, 1)};
}

struct array *dataset_array(struct gpu *gpu, const struct dataset *dataset, size_t index)
{
    return dataset->workload->buffers[index].role == ROLE_SCRATCH ? &gpu->scratch[index]
                                                                  : &dataset->arrays[index];
}

const char *dataset_stage(struct gpu *gpu, const struct dataset *dataset)
{
    const char *label = dataset->workload->label;
    return label[0] ? arena_printf(&gpu->arena, "at %s", label) : "";
}

/* An odd multiple of `align`, which differs between buffers so that they are not misaligned alike. */
static uint64_t shift_of(const struct dataset *dataset, size_t index)
{
    uint64_t align = dataset->workload->buffers[index].align, earlier = 0;
    for (size_t i = 0; i < index; i++)
        earlier += dataset->workload->buffers[i].align != 0;
    return dataset->is_misaligned ? align * (2 * (earlier + dataset->data->kind) + 1) % BUFFER_ALIGNMENT : 0;
}

static bool upload_table(struct gpu *gpu, const struct array *array, uint32_t planes)
{
    CUdeviceptr *table = arena_new(&gpu->arena, planes, sizeof *table);
    for (uint32_t plane = 0; plane < planes; plane++)
        table[plane] = array_plane(array, plane);
    return gpu_check(
        gpu, driver.cuMemcpyHtoDAsync(array->table.address, table, planes * sizeof *table, gpu->stream),
        "a copy");
}

static bool array_place(struct gpu *gpu, const struct dataset *dataset, size_t index, uint64_t count)
{
    const struct buffer *buffer = &dataset->workload->buffers[index];
    struct array *array = dataset_array(gpu, dataset, index);
    struct layout layout = layout_of(buffer, count);
    uint64_t bytes = layout_bytes(layout) + (buffer->align ? BUFFER_ALIGNMENT : 0);
    if (dataset->is_bare) {
        layout.stride -= GUARD_BYTES;
        bytes = MAX((layout.planes - 1) * layout.stride + layout.plane_bytes, 1);
    }
    if (!gpu_reserve(gpu, &array->memory, bytes) ||
        !gpu_reserve(gpu, &array->table, buffer->planes * sizeof(CUdeviceptr)))
        return false;
    array->layout = layout;
    array->base = array->memory.address + shift_of(dataset, index) - (dataset->is_bare ? GUARD_BYTES : 0);
    return !buffer->planes || upload_table(gpu, array, buffer->planes);
}

uint64_t arrays_bytes(const struct workload *workload)
{
    uint64_t total = 0;
    for (size_t i = 0; i < workload->buffer_count; i++)
        total += layout_bytes(layout_of(&workload->buffers[i], workload->buffers[i].count)) *
                 (workload->buffers[i].address && !workload->buffers[i].is_pinned ? 2 : 1);
    return total;
}

/* Gives the next `bytes` from `*next`, or zero for none. */
static CUdeviceptr carve(CUdeviceptr *next, uint64_t bytes)
{
    CUdeviceptr address = bytes ? *next : 0;
    *next += round_up(bytes, BUFFER_ALIGNMENT);
    return address;
}

/* Lays an example out from `next`, and gives its end. `kept` may be null, to find only that. */
static CUdeviceptr lay_out_example(const struct workload *workload, CUdeviceptr next, struct kept *kept)
{
    for (size_t i = 0; i < workload->buffer_count; i++) {
        const struct buffer *buffer = &workload->buffers[i];
        uint64_t bytes = layout_bytes(layout_of(buffer, buffer->count));
        CUdeviceptr pristine = carve(&next, buffer_is_input(buffer) ? bytes : 0);
        CUdeviceptr expected = carve(&next, buffer_is_output(buffer) ? bytes : 0);
        for (size_t k = 0; k < buffer->field_count; k++) {
            bool has_noise = buffer_is_output(buffer) && scalar_is_float(buffer->fields[k].type.scalar) &&
                             workload_can_vary(workload);
            CUdeviceptr noise = carve(&next, has_noise ? noise_bytes(buffer, &buffer->fields[k]) : 0);
            if (kept)
                kept[i].fields[k].noise = noise;
        }
        if (kept) {
            kept[i].pristine = pristine;
            kept[i].expected = expected;
        }
    }
    return next;
}

uint64_t noise_bytes(const struct buffer *buffer, const struct field *field)
{
    return sizeof(double) *
           (tile_of(view_of(buffer, field), layout_bytes(layout_of(buffer, buffer->count))) + 1);
}

uint64_t example_bytes(const struct workload *workload)
{
    return lay_out_example(workload, 0, NULL);
}

void dataset_init(struct dataset *dataset, const struct workload *workload, struct arena *arena)
{
    *dataset = (struct dataset){.workload = workload,
                                .arrays = arena_new(arena, workload->buffer_count, sizeof(struct array))};
    dataset->live_extremes = arena_new(arena, workload->buffer_count, sizeof *dataset->live_extremes);
    dataset->data = &dataset->examples[DATA_TIMING];
    for (enum data_kind kind = 0; kind < DATA_KIND_COUNT; kind++) {
        struct kept *kept = arena_new(arena, workload->buffer_count, sizeof *kept);
        for (size_t i = 0; i < workload->buffer_count; i++) {
            kept[i].fields = arena_new(arena, workload->buffers[i].field_count, sizeof *kept[i].fields);
            kept[i].facts = arena_new(arena, workload->buffers[i].field_count, sizeof *kept[i].facts);
        }
        dataset->examples[kind] = (struct example){.kind = kind, .kept = kept};
    }
}

static bool place_arrays(struct gpu *gpu, struct dataset *dataset)
{
    for (size_t i = 0; i < dataset->workload->buffer_count; i++) {
        const struct buffer *buffer = &dataset->workload->buffers[i];
        if (buffer->role != ROLE_SCRATCH && !array_place(gpu, dataset, i, buffer->count))
            return false;
    }
    return true;
}

/* The homes come first, as any other allocation might take their addresses. */
bool dataset_open(struct gpu *gpu, struct dataset *dataset, struct texts *warnings)
{
    return homes_open(gpu, dataset, warnings) &&
           launching_raise_limits(dataset->workload->limits, &gpu->err) && place_arrays(gpu, dataset) &&
           textures_open(gpu, dataset);
}

/* From the last kind, so that the timing data goes only if there is no other. */
static bool take_other_memory(struct dataset *dataset)
{
    for (size_t kind = DATA_KIND_COUNT; kind-- > 0;) {
        struct example *other = &dataset->examples[kind];
        if (!other->memory.bytes)
            continue;
        dataset->data->memory = other->memory;
        other->memory = (struct allocation){0};
        other->is_made = false;
        return true;
    }
    return false;
}

bool dataset_allocate_example(struct gpu *gpu, struct dataset *dataset, bool keeps_others)
{
    struct example *data = dataset->data;
    bool has_memory = data->memory.bytes || (!keeps_others && take_other_memory(dataset)) ||
                      gpu_reserve(gpu, &data->memory, example_bytes(dataset->workload)) ||
                      take_other_memory(dataset);
    if (has_memory)
        lay_out_example(dataset->workload, data->memory.address, data->kept);
    return has_memory;
}

void dataset_free(struct dataset *dataset)
{
    textures_close(dataset);
    homes_close(dataset);
    for (size_t i = 0; i < dataset->workload->buffer_count; i++) {
        gpu_release(&dataset->arrays[i].memory);
        gpu_release(&dataset->arrays[i].table);
    }
    for (size_t kind = 0; kind < DATA_KIND_COUNT; kind++)
        gpu_release(&dataset->examples[kind].memory);
}

void dataset_select(struct dataset *dataset, enum data_kind kind, uint64_t seed)
{
    struct example *data = &dataset->examples[kind];
    data->is_made &= data->seed == seed;
    data->seed = seed;
    dataset->holds_inputs &= data == dataset->data && data->is_made;
    dataset->data = data;
    for (size_t i = 0; i < dataset->workload->buffer_count; i++)
        dataset->arrays[i].poison = poison_of(dataset->workload, i, kind, seed);
}

bool dataset_misalign(struct gpu *gpu, struct dataset *dataset, bool is_misaligned)
{
    if (dataset->is_misaligned == is_misaligned)
        return true;
    dataset->is_misaligned = is_misaligned;
    dataset->holds_inputs = false;
    return place_arrays(gpu, dataset);
}

/* They are made again when they are next needed. Says whether there were any. */
static bool release_idle_examples(struct dataset *dataset)
{
    bool released = false;
    for (struct example *example = dataset->examples; example < dataset->examples + DATA_KIND_COUNT;
         example++) {
        if (example == dataset->data || !example->memory.bytes)
            continue;
        gpu_release(&example->memory);
        example->is_made = false;
        released = true;
    }
    return released;
}

bool dataset_fit_scratch(struct gpu *gpu, struct dataset *dataset, const struct plan *plan)
{
    for (size_t i = 0; i < dataset->workload->buffer_count; i++) {
        const struct buffer *buffer = &dataset->workload->buffers[i];
        if (buffer->role != ROLE_SCRATCH)
            continue;
        uint64_t count = i < plan->buffer_count ? plan->scratch_counts[i] : 0;
        double bytes = (double)count * type_bytes(buffer->type) * MAX(buffer->planes, 1);
        gpu->scratch[i].poison = poison_of(dataset->workload, i, dataset->data->kind, dataset->data->seed);
        if (bytes <= (double)gpu->target.memory_bytes &&
            (array_place(gpu, dataset, i, count) ||
             (release_idle_examples(dataset) && array_place(gpu, dataset, i, count))))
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

/* From the allocation's start, as a memset must be aligned. A shift is a whole number of the poison's
 * repeats. */
bool array_queue_poison(struct gpu *gpu, const struct array *array)
{
    uint64_t bytes = MIN(layout_bytes(array->layout) + BUFFER_ALIGNMENT, array->memory.bytes);
    return gpu_check(
        gpu, driver.cuMemsetD32Async(array->memory.address, (unsigned)array->poison, bytes / 4, gpu->stream),
        "a memset");
}

bool array_queue_fill(struct gpu *gpu, const struct array *array, struct view view, struct pattern pattern)
{
    struct fill_args args = {array->base, array->layout, view, pattern};
    return gpu_queue_helper(gpu, KERNEL_FILL, &args, view_scalars(view, array->layout));
}

bool dataset_queue_inputs(struct gpu *gpu, struct dataset *dataset)
{
    for (size_t i = 0; i < dataset->workload->buffer_count; i++) {
        enum role role = dataset->workload->buffers[i].role;
        const struct array *array = &dataset->arrays[i];
        bool is_due = role == ROLE_INOUT || (role == ROLE_IN && !dataset->holds_inputs);
        if (is_due &&
            !gpu_queue_copy(gpu, array->base, dataset->data->kept[i].pristine, layout_bytes(array->layout)))
            return false;
    }
    dataset->holds_inputs = true;
    return true;
}

bool dataset_queue_poison(struct gpu *gpu, const struct dataset *dataset, enum role role)
{
    for (size_t i = 0; !dataset->is_bare && i < dataset->workload->buffer_count; i++)
        if (dataset->workload->buffers[i].role == role &&
            !array_queue_poison(gpu, dataset_array(gpu, dataset, i)))
            return false;
    return true;
}

static void write_address(struct gpu *gpu, const struct dataset *dataset, struct pointer pointer, char *bytes)
{
    const struct array *array = dataset_array(gpu, dataset, pointer.buffer);
    bool has_planes = dataset->workload->buffers[pointer.buffer].planes;
    CUdeviceptr address = (has_planes ? array->table.address : array_address(array)) + pointer.into;
    memcpy(bytes + pointer.offset, &address, sizeof address);
}

void dataset_bind_argument(struct gpu *gpu, const struct dataset *dataset, const struct argument *argument)
{
    switch (argument->kind) {
    case ARGUMENT_VALUE:
    case ARGUMENT_TENSOR_MAP:
        break;
    case ARGUMENT_STRUCT:
    case ARGUMENT_BUFFER:
    case ARGUMENT_POINTER:
    case ARGUMENT_TEXTURE:
        for (size_t i = 0; i < argument->pointer_count; i++)
            write_address(gpu, dataset, argument->pointers[i], (char *)argument->bytes);
        for (size_t i = 0; i < argument->handle_count; i++)
            memcpy((char *)argument->bytes + argument->handles[i].offset,
                   &dataset->textures[argument->handles[i].texture].handle, sizeof(CUtexObject));
        break;
    }
}
