#include "cuda/launching.h"

#include <string.h>

enum { DEFAULT_SHARED_BYTES = 48 << 10, PORTABLE_CLUSTER_BLOCKS = 8 };

CUresult launching_allow(CUfunction function, const struct launch *launch, const struct target *target)
{
    CUresult status = CUDA_SUCCESS;
    int static_bytes = 0;
    if (launch->shared_bytes)
        driver.cuFuncGetAttribute(&static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function);
    if (static_bytes + launch->shared_bytes > DEFAULT_SHARED_BYTES)
        status = driver.cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                           (int)target->max_shared - static_bytes);
    if (status == CUDA_SUCCESS && dimensions_volume(launch->cluster) > PORTABLE_CLUSTER_BLOCKS)
        status = driver.cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
    return status;
}

void launching_set_carveout(CUfunction function, const struct step *step)
{
    driver.cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                              step->has_carveout ? (int)step->carveout : CU_SHAREDMEM_CARVEOUT_DEFAULT);
}

CUresult launching_queue(CUfunction function, const struct launch *launch, void **arguments, CUstream stream)
{
    CUlaunchAttribute attributes[2];
    CUlaunchConfig config = {
        (unsigned)launch->grid[0],
        (unsigned)launch->grid[1],
        (unsigned)launch->grid[2],
        (unsigned)launch->block[0],
        (unsigned)launch->block[1],
        (unsigned)launch->block[2],
        (unsigned)launch->shared_bytes,
        stream,
        attributes,
        0,
    };
    if (dimensions_volume(launch->cluster) > 1)
        attributes[config.numAttrs++] = (CUlaunchAttribute){
            .id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
            .value.clusterDim = {(unsigned)launch->cluster[0], (unsigned)launch->cluster[1],
                                 (unsigned)launch->cluster[2]},
        };
    if (launch->cooperative)
        attributes[config.numAttrs++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    if (config.numAttrs)
        return driver.cuLaunchKernelEx(&config, function, arguments, NULL);
    return driver.cuLaunchKernel(function, config.gridDimX, config.gridDimY, config.gridDimZ,
                                 config.blockDimX, config.blockDimY, config.blockDimZ, config.sharedMemBytes,
                                 stream, arguments, NULL);
}

CUresult launching_encode_map(const struct tensor_map *map, CUdeviceptr buffer_start, void *encoded)
{
    cuuint64_t dims[TENSOR_MAP_RANK_LIMIT], strides[TENSOR_MAP_RANK_LIMIT] = {0};
    cuuint32_t box[TENSOR_MAP_RANK_LIMIT], element_strides[TENSOR_MAP_RANK_LIMIT];
    for (uint32_t i = 0; i < map->rank; i++) {
        dims[i] = (cuuint64_t)map->dims[i];
        box[i] = (cuuint32_t)map->box[i];
        element_strides[i] = (cuuint32_t)map->element_strides[i];
        strides[i] = i + 1 < map->rank ? (cuuint64_t)map->strides[i] : 0;
    }
    CUtensorMap aligned;
    CUresult status = driver.cuTensorMapEncodeTiled(
        &aligned, (CUtensorMapDataType)map->type, map->rank, (void *)(buffer_start + (uint64_t)map->into),
        dims, strides, box, element_strides,
        (CUtensorMapInterleave)tensor_map_size_number(map->interleave, 16),
        (CUtensorMapSwizzle)tensor_map_size_number(map->swizzle, 32),
        (CUtensorMapL2promotion)tensor_map_size_number(map->l2_promotion, 64),
        (CUtensorMapFloatOOBfill)map->fills_nan);
    if (status == CUDA_SUCCESS)
        memcpy(encoded, &aligned, sizeof aligned);
    return status;
}

static bool raise_limit(CUlimit limit, uint64_t bytes, const char *name, struct error *err)
{
    size_t present = 0;
    if (!bytes || (driver.cuCtxGetLimit(&present, limit) == CUDA_SUCCESS && present >= bytes))
        return true;
    CUresult status = driver.cuCtxSetLimit(limit, bytes);
    struct arena arena = {0};
    if (status != CUDA_SUCCESS)
        error_write(err, ERROR_INPUT, "the %s limit cannot be %s: %s", name, format_bytes(bytes).text,
                    driver_explain(&arena, status));
    arena_free(&arena);
    return status == CUDA_SUCCESS;
}

bool launching_raise_limits(struct limits limits, struct error *err)
{
    return raise_limit(CU_LIMIT_MALLOC_HEAP_SIZE, limits.heap, "heap", err) &&
           raise_limit(CU_LIMIT_STACK_SIZE, limits.stack, "stack", err);
}
