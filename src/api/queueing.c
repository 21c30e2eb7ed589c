#include "api/queueing.h"

#include "cuda/launching.h"

#include <string.h>

/* One call, while its steps are queued. */
struct queueing {
    const struct prepared *prepared;
    const struct interface *interface;
    const struct call *call;
    CUdeviceptr scratch;
};

static CUdeviceptr address_of(const struct queueing *queueing, size_t buffer)
{
    if (queueing->interface->origins[buffer].slot == NONE)
        return queueing->scratch + queueing->prepared->scratch_offsets[buffer];
    return call_address(queueing->interface, queueing->call, buffer);
}

/* The driver has no 64-bit memset, so that is two of 32 bits, each on every other word. */
static CUresult queue_memset(const struct queueing *queueing, const struct prepared_step *step)
{
    const CUdeviceptr start = address_of(queueing, step->step.buffer);
    const uint64_t pattern = step->step.pattern, count = step->fill_bytes / step->fill_stride;
    CUstream stream = queueing->call->stream;
    if (!count)
        return CUDA_SUCCESS;
    if (step->fill_stride == 1 || !pattern)
        return driver.cuMemsetD8Async(start, (unsigned char)pattern, step->fill_bytes, stream);
    if (step->fill_stride == 2)
        return driver.cuMemsetD16Async(start, (unsigned short)pattern, count, stream);
    if (step->fill_stride == 4)
        return driver.cuMemsetD32Async(start, (unsigned)pattern, count, stream);
    CUresult status = driver.cuMemsetD2D32Async(start, 8, (unsigned)pattern, 1, count, stream);
    return status ? status
                  : driver.cuMemsetD2D32Async(start + 4, 8, (unsigned)(pattern >> 32), 1, count, stream);
}

static const void *callers_value(const struct queueing *queueing, int32_t index)
{
    const struct slot *slot = &queueing->interface->slots[index];
    if (slot->passing == PASS_SIZE)
        return &queueing->call->problem[slot->entry].integer;
    const void *given = queueing->call->arguments[index];
    return given ? given : queueing->prepared->expectations[index].value.bytes;
}

/* An argument with addresses or maps is copied to `*room`, which then moves on. A failure is left in
 * `status`. */
static const void *own_value(const struct queueing *queueing, const struct argument *argument, char **room,
                             CUresult *status)
{
    if (!argument->pointer_count && !argument->map_count)
        return argument->bytes;
    char *bytes = memcpy(*room, argument->bytes, argument->size);
    *room += argument->size;
    for (const struct pointer *at = argument->pointers;
         at && at < argument->pointers + argument->pointer_count; at++)
        memcpy(bytes + at->offset, &(CUdeviceptr){address_of(queueing, at->buffer) + at->into},
               sizeof(CUdeviceptr));
    for (size_t i = 0; i < argument->map_count && *status == CUDA_SUCCESS; i++) {
        const struct tensor_map *map = &argument->maps[i];
        *status = launching_encode_map(map, address_of(queueing, map->buffer), bytes + map->offset);
    }
    return bytes;
}

static CUresult queue_kernel(const struct queueing *queueing, const struct prepared_step *prepared)
{
    const struct step *step = &prepared->step;
    const void *arguments[ARGUMENT_LIMIT];
    _Alignas(CUdeviceptr) char patched[PATCHED_BYTES_LIMIT];
    char *room = patched;
    CUresult status = CUDA_SUCCESS;
    for (size_t i = 0; i < step->argument_count; i++)
        arguments[i] = prepared->slots[i] == NONE ? own_value(queueing, &step->arguments[i], &room, &status)
                                                  : callers_value(queueing, prepared->slots[i]);
    if (prepared->sets_carveout)
        launching_set_carveout(prepared->function, step);
    return status ? status
                  : launching_queue(prepared->function, &step->launch, (void **)arguments,
                                    queueing->call->stream);
}

/* Scratch is allocated in the stream's order, so that launches in several streams or graphs never share it.
 */
bool queueing_launch(const struct prepared *prepared, const struct interface *interface,
                     const struct call *call, struct error *err)
{
    struct queueing queueing = {prepared, interface, call, 0};
    CUresult status = CUDA_SUCCESS;
    if (prepared->scratch_bytes)
        status = driver.cuMemAllocFromPoolAsync(&queueing.scratch, prepared->scratch_bytes, prepared->pool,
                                                call->stream);
    for (size_t i = 0; status == CUDA_SUCCESS && i < prepared->step_count; i++) {
        const struct prepared_step *step = &prepared->steps[i];
        status = step->step.is_memset ? queue_memset(&queueing, step) : queue_kernel(&queueing, step);
    }
    if (queueing.scratch)
        driver.cuMemFreeAsync(queueing.scratch, call->stream);
    return driver_require(status, "launch the winner", err);
}
