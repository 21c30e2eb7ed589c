#include "worker/gpu/live.h"

/* Shared memory holds the planes end to end. It may be the host's, which this kind of copy allows. */
static bool queue_planes(struct gpu *gpu, const struct array *array, CUdeviceptr shared, bool is_inward)
{
    const uint64_t bytes = array->layout.plane_bytes;
    for (uint64_t plane = 0; bytes && plane < array->layout.planes; plane++) {
        CUdeviceptr own = array_plane(array, plane), other = shared + plane * bytes;
        CUresult status = is_inward ? driver.cuMemcpyAsync(own, other, bytes, gpu->stream)
                                    : driver.cuMemcpyAsync(other, own, bytes, gpu->stream);
        if (!gpu_check(gpu, status, "a copy"))
            return false;
    }
    return true;
}

bool live_queue_input(struct gpu *gpu, const struct dataset *dataset, size_t index)
{
    return queue_planes(gpu, &dataset->arrays[index],
                        gpu->live_data.address + workload_live_offset(dataset->workload, index), true);
}

static bool queue_reference_data(struct gpu *gpu, const struct dataset *dataset, bool is_inward)
{
    const struct workload *workload = dataset->workload;
    for (size_t i = 0; i < workload->buffer_count; i++) {
        const struct buffer *buffer = &workload->buffers[i];
        bool is_due = is_inward ? buffer_is_output(buffer) : buffer->role != ROLE_SCRATCH;
        CUdeviceptr shared = gpu->reference_data.address + workload_reference_offset(workload, i);
        if (is_due && !queue_planes(gpu, &dataset->arrays[i], shared, is_inward))
            return false;
    }
    return true;
}

bool live_call_reference(struct gpu *gpu, const struct dataset *dataset)
{
    return queue_reference_data(gpu, dataset, false) && gpu_wait(gpu, false) &&
           gpu->call_reference(gpu, dataset->size) && queue_reference_data(gpu, dataset, true);
}
