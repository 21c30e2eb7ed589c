#include "worker/gpu/launch.h"

#include "cuda/launching.h"
#include "worker/gpu/homes.h"
#include "worker/gpu/live.h"
#include "worker/gpu/pattern.h"
#include "worker/gpu/tensor_maps.h"
#include "worker/gpu/textures.h"

enum { ARGUMENT_SLOTS = 256 };

static bool queue_symbols(struct gpu *gpu, const struct program *program)
{
    for (const struct binding *at = program->bindings; at && at < program->bindings + program->binding_count;
         at++) {
        const struct array *array = dataset_array(gpu, program->dataset, at->buffer);
        uint64_t given = array->layout.plane_bytes;
        if (!gpu_queue_copy(gpu, at->address, array_plane(array, 0), given) ||
            !gpu_queue_clear(gpu, at->address + given, at->bytes - given))
            return false;
    }
    return true;
}

/* What was not restored is still at its home. */
static bool queue_homes(struct gpu *gpu, const struct dataset *dataset, bool with_inputs, bool with_outputs)
{
    for (size_t i = 0; i < dataset->workload->buffer_count; i++) {
        enum role role = dataset->workload->buffers[i].role;
        bool is_due = (role != ROLE_IN || with_inputs) && (role != ROLE_OUT || with_outputs);
        if (is_due && !home_queue_enter(gpu, dataset, i))
            return false;
    }
    return textures_queue_fill(gpu, dataset, with_inputs);
}

bool program_queue_start(struct gpu *gpu, const struct program *program, enum restoring restoring)
{
    struct dataset *dataset = program->dataset;
    bool held_inputs = dataset->holds_inputs;
    return dataset_fit_scratch(gpu, dataset, program->plan) &&
           (restoring == RESTORE_BUT_INPUTS || dataset_queue_inputs(gpu, dataset)) &&
           dataset_queue_poison(gpu, dataset, ROLE_SCRATCH) &&
           (restoring == RESTORE_BUT_OUTPUTS || dataset_queue_poison(gpu, dataset, ROLE_OUT)) &&
           queue_homes(gpu, dataset, !held_inputs, restoring != RESTORE_BUT_OUTPUTS) &&
           queue_symbols(gpu, program) && tensor_maps_bind(gpu, program) &&
           (restoring == RESTORE_BUT_VARIABLES || variables_queue_reset(gpu, program->variables));
}

bool program_queue_restore(struct gpu *gpu, const struct program *program)
{
    return dataset_queue_inputs(gpu, program->dataset) && queue_homes(gpu, program->dataset, false, false) &&
           queue_symbols(gpu, program) && variables_queue_reset(gpu, program->variables);
}

bool program_queue_collect(struct gpu *gpu, const struct program *program)
{
    for (const struct binding *at = program->bindings; at && at < program->bindings + program->binding_count;
         at++) {
        const struct array *array = dataset_array(gpu, program->dataset, at->buffer);
        if (!gpu_queue_copy(gpu, array_plane(array, 0), at->address, array->layout.plane_bytes))
            return false;
    }
    for (size_t i = 0; i < program->dataset->workload->buffer_count; i++)
        if (!home_queue_leave(gpu, program->dataset, i))
            return false;
    return textures_queue_collect(gpu, program->dataset);
}

/* With the driver's own memset where it can, as that is what the user's program would call. */
static bool queue_memset(struct gpu *gpu, const struct dataset *dataset, const struct step *step)
{
    const struct array *array = dataset_array(gpu, dataset, step->buffer);
    const struct buffer *buffer = &dataset->workload->buffers[step->buffer];
    enum scalar scalar = buffer->type.scalar;
    uint64_t bytes = array->layout.plane_bytes;
    uint64_t mask = UINT64_MAX >> (64 - 8 * scalar_bytes(scalar));
    uint64_t low_byte_repeated = (step->pattern & 0xFF) * UINT64_C(0x0101010101010101);
    bool bytewise = (step->pattern & mask) == (low_byte_repeated & mask);
    if (!bytewise && scalar_bytes(scalar) != 4)
        return array_queue_fill(gpu, array, view_of(buffer, buffer->fields), pattern_constant(step->pattern));
    for (uint64_t plane = 0; bytes && plane < array->layout.planes; plane++) {
        CUdeviceptr address = array_plane(array, plane);
        CUresult status =
            bytewise ? driver.cuMemsetD8Async(address, (unsigned char)step->pattern, bytes, gpu->stream)
                     : driver.cuMemsetD32Async(address, (unsigned)step->pattern, bytes / 4, gpu->stream);
        if (!gpu_check(gpu, status, "a memset"))
            return false;
    }
    return true;
}

/* Not on the timing data, as it would be timed. The first word is large in every float type, and the second a
 * NaN. */
static bool queue_shared_poison(struct gpu *gpu, enum data_kind kind)
{
    return kind == DATA_TIMING ||
           gpu_queue_poison_shared(gpu,
                                   data_kind_row(kind)->poison == POISON_HIGH ? 0x7B7B7B7BU : 0xFFFFFFFFU);
}

static bool queue_kernel(struct gpu *gpu, const struct dataset *dataset, const struct step *step,
                         CUfunction function)
{
    void *arguments[ARGUMENT_SLOTS];
    for (size_t i = 0; i < step->argument_count; i++) {
        const struct argument *argument = &step->arguments[i];
        arguments[i] = (char *)argument->bytes;
        dataset_bind_argument(gpu, dataset, argument);
    }
    if (!queue_shared_poison(gpu, dataset->data->kind))
        return false;
    gpu->has_set_carveout |= step->has_carveout;
    if (gpu->has_set_carveout)
        launching_set_carveout(function, step);
    CUresult status = launching_queue(function, &step->launch, arguments, gpu->stream);
    return status == CUDA_SUCCESS ||
           gpu_check(gpu, status,
                     arena_printf(&gpu->arena, "the launch%s%s", step->name[0] ? " of " : "", step->name));
}

bool program_queue_steps(struct gpu *gpu, const struct program *program)
{
    for (size_t i = 0; i < program->plan->step_count; i++) {
        const struct step *step = &program->plan->steps[i];
        bool queued = step->is_memset ? queue_memset(gpu, program->dataset, step)
                                      : queue_kernel(gpu, program->dataset, step, program->functions[i]);
        if (!queued)
            return false;
    }
    gpu->last_launched = program;
    return true;
}

bool program_queue_run(struct gpu *gpu, const struct program *program, enum restoring restoring)
{
    const bool is_function = plan_is_function(program->plan);
    bool ok = program_queue_start(gpu, program, restoring);
    gpu->beat(gpu, true); /* a launch can wait for the step before it */
    return ok && gpu_check(gpu, driver.cuEventRecord(gpu->started, gpu->stream), "an event") &&
           (is_function ? live_call_reference(gpu, program->dataset) : program_queue_steps(gpu, program)) &&
           gpu_check(gpu, driver.cuEventRecord(gpu->ended, gpu->stream), "an event") &&
           (is_function || program_queue_collect(gpu, program));
}
