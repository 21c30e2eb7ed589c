#include "inject/run/swap.h"

#include "inject/run/aliasing.h"
#include "inject/run/loading.h"

#include <string.h>

static bool has_sizes(const struct conditions *conditions, const struct kernel_call *call)
{
    return !memcmp(conditions->block, call->block, sizeof call->block) &&
           (!conditions->grid[0] || !memcmp(conditions->grid, call->grid, sizeof call->grid));
}

struct arguments {
    void **each;
    const char *packed;
    size_t packed_size;
};

static struct arguments arguments_of(const struct kernel_call *call)
{
    struct arguments arguments = {.each = call->parameters};
    for (void **extra = call->extra; extra && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
        if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER)
            arguments.packed = extra[1];
        if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE)
            arguments.packed_size = *(const size_t *)extra[1];
    }
    return arguments;
}

static bool read_bits(const struct arguments *arguments, const struct condition *condition,
                      size_t packed_offset, uint64_t *bits)
{
    const char *start = arguments->each ? arguments->each[condition->argument] : NULL;
    if (arguments->packed && packed_offset + condition->offset + condition->bytes <= arguments->packed_size)
        start = arguments->packed + packed_offset;
    *bits = 0;
    if (start)
        memcpy(bits, start + condition->offset, condition->bytes);
    return start != NULL;
}

/* The allocations of the pointers that are only read, and of those that are written. */
struct allocations {
    uint64_t starts[2][TRACED_POINTER_LIMIT];
    size_t counts[2];
};

static bool add_allocation(struct allocations *allocations, bool is_written, uint64_t start)
{
    if (!start || allocations->counts[is_written] == TRACED_POINTER_LIMIT)
        return false;
    for (size_t i = 0; i < allocations->counts[!is_written]; i++)
        if (allocations->starts[!is_written][i] == start)
            return false;
    allocations->starts[is_written][allocations->counts[is_written]++] = start;
    return true;
}

static bool has_arguments(const struct conditions *conditions, const struct loaded *loaded,
                          const struct kernel_call *call)
{
    const struct arguments arguments = arguments_of(call);
    struct allocations allocations; /* clearing all of it would take longer than the rest */
    allocations.counts[0] = allocations.counts[1] = 0;
    bool holds = true;
    for (size_t i = 0; holds && i < conditions->count; i++) {
        const struct condition *condition = &conditions->items[i];
        uint64_t bits = 0;
        if (!read_bits(&arguments, condition, loaded->offsets[i], &bits))
            return false;
        if (condition->kind == CONDITION_VALUE)
            holds = bits == condition->value;
        else if (condition->kind == CONDITION_ALIGNED)
            holds = bits % condition->value == 0;
        else
            holds = add_allocation(&allocations, condition->kind == CONDITION_WRITTEN,
                                   allocation_of(bits - condition->value, loaded->context_id));
    }
    return holds;
}

bool swap_call(const struct original *original, struct kernel_call *call)
{
    const uint64_t context_id = original->replacement_count ? current_context_id() : 0;
    if (!context_id || (original->context_id && original->context_id != context_id))
        return false;
    for (size_t i = 0; i < original->replacement_count; i++) {
        const struct conditions *conditions = &original->replacements[i]->conditions;
        const struct loaded *loaded =
            has_sizes(conditions, call) ? loaded_find(original->replacements[i], original, context_id) : NULL;
        if (!loaded || !has_arguments(conditions, loaded, call))
            continue;
        call->function = loaded->function;
        for (int axis = 0; conditions->new_block && axis < 3; axis++) {
            call->block[axis] = axis ? 1 : conditions->new_block;
            call->grid[axis] = axis ? 1 : conditions->new_grid;
        }
        return true;
    }
    return false;
}

/* A library's kernel runs in its stream's context, which need not be the current one. */
static bool is_in_current_context(CUstream stream)
{
    CUcontext current = NULL, own = NULL;
    return stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD ||
           (!relay.current_context(&current) && !relay.stream_context(stream, &own) && own == current);
}

/* A graph is recorded with the original, so that the program finds its own kernel there. */
CUresult swap_launch(const struct original *original, const struct kernel_call *call, CUstream stream,
                     bool is_coupled, launcher *launch, const void *details)
{
    struct kernel_call swapped = *call;
    CUstreamCaptureStatus recording = CU_STREAM_CAPTURE_STATUS_NONE;
    if (stream != CU_STREAM_LEGACY && (relay.is_recording(stream, &recording) || recording))
        return launch(call, details);
    const bool was_swapped = !is_coupled && is_in_current_context(stream) && swap_call(original, &swapped) &&
                             launch(&swapped, details) == CUDA_SUCCESS;
    stock_count(was_swapped, !was_swapped);
    return was_swapped ? CUDA_SUCCESS : launch(call, details);
}

bool attribute_couples(CUlaunchAttributeID id, const CUlaunchAttributeValue *value)
{
    int first_word = 0;
    memcpy(&first_word, value, sizeof first_word);
    if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
        return value->clusterDim.x > 1 || value->clusterDim.y > 1 || value->clusterDim.z > 1;
    return first_word && (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE || (int)id == ATTRIBUTE_DEVICE_UPDATABLE);
}
