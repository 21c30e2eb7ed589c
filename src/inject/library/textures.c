#include "inject/library/textures.h"

#include "base/text.h"
#include "inject/library/calls.h"
#include "inject/library/handles.h"
#include "inject/library/log.h"

#include <inttypes.h>
#include <stdlib.h>

struct object {
    CUDA_RESOURCE_DESC resource;
    CUDA_TEXTURE_DESC sampling;
    bool is_surface;
};

static struct handles objects;
static struct handles dead_arrays; /* an object may outlive its array */

void textures_hear_creation(const struct cupti_call *call)
{
    struct object *object = memory_new(1, sizeof *object);
    object->resource = *(const CUDA_RESOURCE_DESC *)call_word(call, 1);
    object->is_surface = text_starts(call->function, "cuSurf");
    if (!object->is_surface && call_word(call, 2))
        object->sampling = *(const CUDA_TEXTURE_DESC *)call_word(call, 2);
    if (object->resource.resType == CU_RESOURCE_TYPE_ARRAY)
        handles_put(&dead_arrays, (uint64_t)object->resource.res.array.hArray, NULL);
    handles_put(&objects, call_result(call), object);
}

void textures_hear_destruction(const struct cupti_call *call)
{
    void *object = handles_find(&objects, call_word(call, 0));
    handles_put(&objects, call_word(call, 0), NULL);
    free(object);
}

void textures_hear_array_destruction(const struct cupti_call *call)
{
    handles_put(&dead_arrays, call_word(call, 0), &dead_arrays);
}

void textures_hear_reset(const struct cupti_call *call)
{
    (void)call;
    handles_forget_all(&objects);
}

static bool is_dead(const struct object *object)
{
    return object->resource.resType == CU_RESOURCE_TYPE_ARRAY &&
           handles_find(&dead_arrays, (uint64_t)object->resource.res.array.hArray);
}

/* As an array's, with the pitch of a texture over rows of plain memory. */
struct shape {
    CUDA_ARRAY3D_DESCRIPTOR array;
    uint64_t pitch;
};

static unsigned channel_bytes(CUarray_format format)
{
    switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
        return 1;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
        return 2;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
        return 4;
    default:
        return 0;
    }
}

/* Gives the address of its data, which for an array is the array's handle. Zero if it is of another kind. */
static uint64_t describe(const CUDA_RESOURCE_DESC *resource, struct shape *shape)
{
    switch (resource->resType) {
    case CU_RESOURCE_TYPE_LINEAR:
        shape->array.Format = resource->res.linear.format;
        shape->array.NumChannels = resource->res.linear.numChannels;
        return resource->res.linear.devPtr;
    case CU_RESOURCE_TYPE_PITCH2D:
        *shape = (struct shape){{.Width = resource->res.pitch2D.width,
                                 .Height = resource->res.pitch2D.height,
                                 .Format = resource->res.pitch2D.format,
                                 .NumChannels = resource->res.pitch2D.numChannels},
                                resource->res.pitch2D.pitchInBytes};
        return resource->res.pitch2D.devPtr;
    case CU_RESOURCE_TYPE_ARRAY:
        return inspector.array_shape(&shape->array, resource->res.array.hArray) ||
                       shape->array.Flags & CUDA_ARRAY3D_CUBEMAP
                   ? 0
                   : (uint64_t)resource->res.array.hArray;
    default:
        return 0;
    }
}

bool textures_add(struct regions *regions, uint64_t word, struct error *err)
{
    const struct object *object = handles_find(&objects, word);
    struct shape shape = {0};
    if (!object || is_dead(object))
        return true;
    const CUDA_ARRAY3D_DESCRIPTOR *array = &shape.array;
    const CUDA_TEXTURE_DESC *sampling = &object->sampling;
    uint64_t data = describe(&object->resource, &shape);
    if (!data || !channel_bytes(array->Format)) {
        log_record("texture=%zu %" PRIu64 " 0", regions->job, word);
        return true;
    }
    log_record("texture=%zu %" PRIu64 " %" PRIu64 " %d %d %u %zu %zu %zu %" PRIu64 " %d %d %d %d %d %d %d",
               regions->job, word, data, object->is_surface, (int)array->Format, array->NumChannels,
               array->Width, array->Height, array->Depth, shape.pitch,
               !!(array->Flags & CUDA_ARRAY3D_LAYERED), sampling->filterMode == CU_TR_FILTER_MODE_LINEAR,
               !!(sampling->flags & CU_TRSF_NORMALIZED_COORDINATES),
               !(sampling->flags & CU_TRSF_READ_AS_INTEGER), (int)sampling->addressMode[0],
               (int)sampling->addressMode[1], (int)sampling->addressMode[2]);
    if (object->resource.resType != CU_RESOURCE_TYPE_ARRAY)
        return regions_add_pointer(regions, data, err);
    uint64_t row_bytes = array->Width * array->NumChannels * channel_bytes(array->Format),
             rows = MAX(array->Height, 1);
    return regions_add(regions,
                       (struct region){.span = {data, row_bytes * rows * MAX(array->Depth, 1), MEMORY_ARRAY},
                                       .row_bytes = row_bytes,
                                       .rows = rows},
                       "", err);
}
