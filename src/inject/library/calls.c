#include "inject/library/calls.h"

#include "base/text.h"
#include "inject/library/allocations.h"
#include "inject/library/faults.h"
#include "inject/library/graph_launches.h"
#include "inject/library/graphs.h"
#include "inject/library/guards.h"
#include "inject/library/launches.h"
#include "inject/library/modules.h"
#include "inject/library/results.h"
#include "inject/library/samples.h"
#include "inject/library/shapes.h"
#include "inject/library/tampering.h"
#include "inject/library/tensor_maps.h"
#include "inject/library/textures.h"

#include <string.h>

enum moment { AFTER_SUCCESS, BEFORE_AND_AFTER };

/* A name also stands for its _v2 and _ptsz forms. */
struct row {
    const char *names;
    void (*hear)(const struct cupti_call *call);
    enum moment moment;
};

#define KERNEL_LAUNCHES "cuLaunchKernel cuLaunchKernelEx cuLaunchCooperativeKernel"

static void hear_checked_launch(const struct cupti_call *call)
{
    samples_hear_launch(call);
    tampering_hear_launch(call);
}

static void hear_captured_launch(const struct cupti_call *call)
{
    shapes_hear_launch(call);
    launches_hear(call);
}

static const struct row check_rows[] = {
    {KERNEL_LAUNCHES, hear_checked_launch, BEFORE_AND_AFTER},
    {"cuGraphLaunch", tampering_hear_launch, BEFORE_AND_AFTER},
    {"cuMemcpy cuMemcpyAsync cuMemcpyDtoH cuMemcpyDtoHAsync cuMemcpyAtoH cuMemcpyAtoHAsync",
     results_hear_copy, AFTER_SUCCESS},
    {"cuMemcpy2D cuMemcpy2DUnaligned cuMemcpy2DAsync", results_hear_copy_2d, AFTER_SUCCESS},
    {"cuMemcpy3D cuMemcpy3DAsync", results_hear_copy_3d, AFTER_SUCCESS},
    {"cuMemAlloc", guards_hear_allocation, BEFORE_AND_AFTER},
    {"cuMemFree cuMemFreeAsync", guards_hear_release, BEFORE_AND_AFTER},
    {"cuCtxDestroy cuDevicePrimaryCtxReset", guards_hear_reset, AFTER_SUCCESS},
    {"cuMemAllocManaged cuMemAllocAsync cuMemAllocFromPoolAsync cuMemAllocPitch", results_hear_allocation,
     AFTER_SUCCESS},
};

static const struct row capture_rows[] = {
    {KERNEL_LAUNCHES, hear_captured_launch, BEFORE_AND_AFTER},
    {"cuGraphLaunch", graph_launches_hear, BEFORE_AND_AFTER},
    {"cuGraphInstantiate cuGraphInstantiateWithFlags cuGraphInstantiateWithParams", graphs_hear_instantiation,
     AFTER_SUCCESS},
    {"cuGraphExecUpdate", graphs_hear_update, AFTER_SUCCESS},
    {"cuGraphExecKernelNodeSetParams cuGraphExecHostNodeSetParams cuGraphExecNodeSetParams",
     graphs_hear_new_parameters, AFTER_SUCCESS},
    {"cuGraphExecDestroy", graphs_hear_end, AFTER_SUCCESS},
    {"cuGraphDestroy", graphs_hear_destruction, BEFORE_AND_AFTER},
    {"cuGraphDestroyNode", graphs_hear_node_destruction, AFTER_SUCCESS},
    {"cuModuleLoad cuModuleLoadData cuModuleLoadDataEx cuModuleLoadFatBinary", modules_hear_load,
     BEFORE_AND_AFTER},
    {"cuLibraryLoadData", modules_hear_library, AFTER_SUCCESS},
    {"cuLibraryGetModule cuKernelGetFunction", modules_hear_member, AFTER_SUCCESS},
    {"cuLibraryGetKernel", modules_hear_kernel, AFTER_SUCCESS},
    {"cuLibraryUnload", modules_hear_unload, AFTER_SUCCESS},
    {"cuMemAlloc cuMemAllocManaged cuMemAllocAsync cuMemAllocFromPoolAsync cuMemAllocHost cuMemHostAlloc",
     allocations_hear_new, AFTER_SUCCESS},
    {"cuMemAllocPitch", allocations_hear_pitched, AFTER_SUCCESS},
    {"cuMemHostRegister", allocations_hear_registration, AFTER_SUCCESS},
    {"cuMemMap", allocations_hear_map, AFTER_SUCCESS},
    {"cuMemUnmap", allocations_hear_unmap, AFTER_SUCCESS},
    {"cuTensorMapEncodeTiled", tensor_maps_hear_encoding, AFTER_SUCCESS},
    {"cuTexObjectCreate cuSurfObjectCreate", textures_hear_creation, AFTER_SUCCESS},
    {"cuTexObjectDestroy cuSurfObjectDestroy", textures_hear_destruction, AFTER_SUCCESS},
    {"cuArrayDestroy", textures_hear_array_destruction, AFTER_SUCCESS},
    {"cuCtxDestroy cuDevicePrimaryCtxReset", textures_hear_reset, AFTER_SUCCESS},
};

/* These tell a program that a kernel has faulted, or that none has. */
static const char waits[] =
    "cuCtxSynchronize cuStreamSynchronize cuEventSynchronize cuMemcpy cuMemcpyDtoH cuMemFree";

static const struct row *row_of[CUPTI_CALL_LIMIT];
static enum purpose purpose;

static bool is_among(const char *name, const char *names)
{
    size_t length = strcspn(name, "_");
    for (const char *at = names; *at; at += strspn(at, " ")) {
        size_t own_length = strcspn(at, " ");
        if (own_length == length && !strncmp(at, name, length))
            return true;
        at += own_length;
    }
    return false;
}

static const struct row *find_row(const struct row *rows, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (is_among(name, rows[i].names))
            return &rows[i];
    return NULL;
}

/* A check hears every call, since any may fail. */
static bool is_wanted(int domain, uint32_t function, const char *name)
{
    if (domain != CUPTI_DRIVER_CALLS)
        return purpose == PURPOSE_CHECK;
    if (purpose == PURPOSE_CHECK)
        row_of[function] = find_row(check_rows, COUNT_OF(check_rows), name);
    if (purpose == PURPOSE_CAPTURE)
        row_of[function] = find_row(capture_rows, COUNT_OF(capture_rows), name);
    return purpose == PURPOSE_CHECK || row_of[function] || is_among(name, KERNEL_LAUNCHES " cuGraphLaunch") ||
           is_among(name, waits);
}

static void hear(void *context, int domain, uint32_t function, const void *data)
{
    static _Thread_local bool is_own_call;
    (void)context;
    if (domain == CUPTI_RESOURCES && purpose == PURPOSE_CAPTURE)
        modules_hear_code(((const struct cupti_resource *)data)->module);
    if (domain == CUPTI_RESOURCES || is_own_call)
        return;
    const struct cupti_call *call = data;
    if (purpose == PURPOSE_CHECK)
        results_hear_status(call);
    if (domain != CUPTI_DRIVER_CALLS)
        return;
    const struct row *row = row_of[function];
    faults_hear(call);
    is_own_call = true;
    if (row && (row->moment == BEFORE_AND_AFTER || (call->is_leaving && !*call->status)))
        row->hear(call);
    is_own_call = false;
}

bool calls_listen(struct cupti *cupti, enum purpose given, struct error *err)
{
    purpose = given;
    if (purpose == PURPOSE_CHECK) {
        results_start();
        tampering_start();
        samples_start();
    }
    return cupti_listen(cupti, is_wanted, hear, err);
}
