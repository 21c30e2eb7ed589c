#include "worker/gpu/tensor_maps.h"

#include "cuda/launching.h"

#include <string.h>

enum { MAPS_IN_MEMORY_LIMIT = 1024 };

/* `*placed` counts the maps that this program has in the GPU's memory so far. */
static bool place_in_memory(struct gpu *gpu, char *argument_bytes, const char *encoded, size_t *placed)
{
    if (*placed == MAPS_IN_MEMORY_LIMIT)
        return error_set(&gpu->err, ERROR_INPUT, "more tensor maps by pointer than the limit of %d",
                         MAPS_IN_MEMORY_LIMIT);
    if (!gpu_reserve(gpu, &gpu->tensor_maps, (uint64_t)MAPS_IN_MEMORY_LIMIT * TENSOR_MAP_BYTES))
        return error_set(&gpu->err, ERROR_MACHINE, "out of GPU memory for the tensor maps");
    const CUdeviceptr address = gpu->tensor_maps.address + (*placed)++ * TENSOR_MAP_BYTES;
    memcpy(argument_bytes, &address, sizeof address);
    /* The driver has read a pageable source when the call returns. */
    return gpu_check(gpu, driver.cuMemcpyHtoDAsync(address, encoded, TENSOR_MAP_BYTES, gpu->stream),
                     "a copy");
}

static bool bind_maps(struct gpu *gpu, const struct dataset *dataset, const struct argument *argument,
                      size_t *placed)
{
    for (size_t i = 0; i < argument->map_count; i++) {
        const struct tensor_map *map = &argument->maps[i];
        char encoded[TENSOR_MAP_BYTES], *bytes = (char *)argument->bytes + map->offset;
        const CUdeviceptr start = array_address(dataset_array(gpu, dataset, map->buffer));
        if (!gpu_check(gpu, launching_encode_map(map, start, map->is_in_memory ? encoded : bytes),
                       "encoding a tensor map") ||
            (map->is_in_memory && !place_in_memory(gpu, bytes, encoded, placed)))
            return false;
    }
    return true;
}

bool tensor_maps_bind(struct gpu *gpu, const struct program *program)
{
    const struct plan *plan = program->plan;
    size_t placed = 0;
    for (size_t step = 0; step < plan->step_count; step++)
        for (size_t i = 0; i < plan->steps[step].argument_count; i++)
            if (!bind_maps(gpu, program->dataset, &plan->steps[step].arguments[i], &placed))
                return false;
    return true;
}
