#include "worker/gpu/textures.h"

#include <stdlib.h>
#include <string.h>

static CUarray_format format_of(enum scalar scalar)
{
    static const CUarray_format formats[SCALAR_COUNT] = {
        [SCALAR_UINT8] = CU_AD_FORMAT_UNSIGNED_INT8,   [SCALAR_INT8] = CU_AD_FORMAT_SIGNED_INT8,
        [SCALAR_UINT16] = CU_AD_FORMAT_UNSIGNED_INT16, [SCALAR_INT16] = CU_AD_FORMAT_SIGNED_INT16,
        [SCALAR_UINT32] = CU_AD_FORMAT_UNSIGNED_INT32, [SCALAR_INT32] = CU_AD_FORMAT_SIGNED_INT32,
        [SCALAR_FLOAT16] = CU_AD_FORMAT_HALF,          [SCALAR_FLOAT32] = CU_AD_FORMAT_FLOAT,
    };
    return formats[scalar];
}

static bool share_array(const struct texture *a, const struct texture *b)
{
    return a->buffer == b->buffer && texture_has_array(b) && a->is_layered == b->is_layered &&
           !memcmp(a->size, b->size, sizeof a->size);
}

static CUresult make_array(struct dataset *dataset, size_t index)
{
    const struct workload *workload = dataset->workload;
    const struct texture *texture = &workload->textures[index];
    const struct type type = workload->buffers[texture->buffer].type;
    struct texture_object *object = &dataset->textures[index];
    CUDA_ARRAY3D_DESCRIPTOR shape = {texture->size[0], texture->size[1],
                                     texture->size[2], format_of(type.scalar),
                                     type.lanes,       texture->is_layered ? CUDA_ARRAY3D_LAYERED : 0};
    for (size_t i = 0; i < workload->texture_count; i++) {
        if (!share_array(texture, &workload->textures[i]))
            continue;
        object->array = i < index ? dataset->textures[i].array : object->array;
        shape.Flags |= workload->textures[i].is_surface ? CUDA_ARRAY3D_SURFACE_LDST : 0;
    }
    if (object->array)
        return CUDA_SUCCESS;
    CUresult status = driver.cuArray3DCreate(&object->array, &shape);
    object->owns_array = !status;
    return status;
}

static CUDA_RESOURCE_DESC resource_of(const struct dataset *dataset, size_t index)
{
    const struct texture *texture = &dataset->workload->textures[index];
    const struct array *memory = &dataset->arrays[texture->buffer];
    const struct type type = dataset->workload->buffers[texture->buffer].type;
    CUDA_RESOURCE_DESC resource;
    memset(&resource, 0, sizeof resource);
    if (texture_has_array(texture)) {
        resource.resType = CU_RESOURCE_TYPE_ARRAY;
        resource.res.array.hArray = dataset->textures[index].array;
    } else if (texture->pitch) {
        resource.resType = CU_RESOURCE_TYPE_PITCH2D;
        resource.res.pitch2D.devPtr = array_address(memory);
        resource.res.pitch2D.format = format_of(type.scalar);
        resource.res.pitch2D.numChannels = type.lanes;
        resource.res.pitch2D.width = texture->size[0];
        resource.res.pitch2D.height = texture->size[1];
        resource.res.pitch2D.pitchInBytes = texture->pitch;
    } else {
        resource.resType = CU_RESOURCE_TYPE_LINEAR;
        resource.res.linear.devPtr = array_address(memory);
        resource.res.linear.format = format_of(type.scalar);
        resource.res.linear.numChannels = type.lanes;
        resource.res.linear.sizeInBytes = memory->layout.plane_bytes;
    }
    return resource;
}

static CUresult make_object(struct dataset *dataset, size_t index)
{
    const struct texture *texture = &dataset->workload->textures[index];
    struct texture_object *object = &dataset->textures[index];
    CUresult status = texture_has_array(texture) ? make_array(dataset, index) : CUDA_SUCCESS;
    if (status)
        return status;
    const CUDA_RESOURCE_DESC resource = resource_of(dataset, index);
    CUDA_TEXTURE_DESC sampling = {
        .filterMode = texture->interpolates ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT,
        .flags = (texture->reads_fractions ? 0U : CU_TRSF_READ_AS_INTEGER) |
                 (texture->has_unit_coordinates ? CU_TRSF_NORMALIZED_COORDINATES : 0U),
    };
    for (int axis = 0; axis < 3; axis++)
        sampling.addressMode[axis] = (CUaddress_mode)texture->addressing[axis];
    status = texture->is_surface ? driver.cuSurfObjectCreate(&object->handle, &resource)
                                 : driver.cuTexObjectCreate(&object->handle, &resource, &sampling, NULL);
    object->is_made = !status;
    return status;
}

bool textures_open(struct gpu *gpu, struct dataset *dataset)
{
    const struct workload *workload = dataset->workload;
    dataset->textures = memory_new(workload->texture_count, sizeof *dataset->textures);
    for (size_t i = 0; i < workload->texture_count; i++) {
        CUresult status = make_object(dataset, i);
        if (status == CUDA_ERROR_OUT_OF_MEMORY)
            return false;
        if (status) {
            error_write(&gpu->err, ERROR_INPUT, "the driver refuses the texture or surface over %s: %s",
                        workload->buffers[workload->textures[i].buffer].name,
                        driver_explain(&gpu->arena, status));
            return error_hint(&gpu->err, "check its size, that a pitch is a multiple of 32 bytes, and that "
                                         "`filter: linear` reads floats");
        }
    }
    return true;
}

void textures_close(struct dataset *dataset)
{
    for (size_t i = dataset->textures ? dataset->workload->texture_count : 0; i-- > 0;) {
        const struct texture_object *object = &dataset->textures[i];
        if (object->is_made)
            (dataset->workload->textures[i].is_surface ? driver.cuSurfObjectDestroy
                                                       : driver.cuTexObjectDestroy)(object->handle);
        if (object->owns_array)
            driver.cuArrayDestroy(object->array);
    }
    free(dataset->textures);
    dataset->textures = NULL;
}

static bool queue_copy(struct gpu *gpu, const struct dataset *dataset, size_t index, bool to_array)
{
    const struct texture *texture = &dataset->workload->textures[index];
    size_t row_bytes = texture->size[0] * type_bytes(dataset->workload->buffers[texture->buffer].type);
    size_t rows = MAX(texture->size[1], 1);
    CUdeviceptr plain = array_plane(&dataset->arrays[texture->buffer], 0);
    CUarray array = dataset->textures[index].array;
    const CUDA_MEMCPY3D copy = {.srcMemoryType = to_array ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_ARRAY,
                                .dstMemoryType = to_array ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_DEVICE,
                                .srcDevice = plain,
                                .dstDevice = plain,
                                .srcArray = array,
                                .dstArray = array,
                                .srcPitch = row_bytes,
                                .dstPitch = row_bytes,
                                .srcHeight = rows,
                                .dstHeight = rows,
                                .WidthInBytes = row_bytes,
                                .Height = rows,
                                .Depth = MAX(texture->size[2], 1)};
    return gpu_check(gpu, driver.cuMemcpy3DAsync(&copy, gpu->stream), "a copy");
}

bool textures_queue_fill(struct gpu *gpu, const struct dataset *dataset, bool with_inputs)
{
    const struct workload *workload = dataset->workload;
    for (size_t i = 0; i < workload->texture_count; i++)
        if (dataset->textures[i].owns_array &&
            (with_inputs || workload->buffers[workload->textures[i].buffer].role != ROLE_IN) &&
            !queue_copy(gpu, dataset, i, true))
            return false;
    return true;
}

bool textures_queue_collect(struct gpu *gpu, const struct dataset *dataset)
{
    for (size_t i = 0; i < dataset->workload->texture_count; i++)
        if (dataset->workload->textures[i].is_surface && !queue_copy(gpu, dataset, i, false))
            return false;
    return true;
}
