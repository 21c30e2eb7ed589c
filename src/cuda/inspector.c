#include "cuda/inspector.h"

#include "cuda/library.h"

static const struct symbol_row rows[] = {
    {"cuFuncGetParamInfo", offsetof(struct inspector, function_parameter)},
    {"cuKernelGetParamInfo", offsetof(struct inspector, kernel_parameter)},
    {"cuKernelGetFunction", offsetof(struct inspector, kernel_function)},
    {"cuFuncGetModule", offsetof(struct inspector, function_module)},
    {"cuModuleGetGlobal_v2", offsetof(struct inspector, find_variable)},
    {"cuPointerGetAttribute", offsetof(struct inspector, pointer_attribute)},
    {"cuMemGetAddressRange_v2", offsetof(struct inspector, find_allocation)},
    {"cuMemcpyDtoHAsync_v2", offsetof(struct inspector, download)},
    {"cuStreamSynchronize", offsetof(struct inspector, wait)},
    {"cuStreamIsCapturing", offsetof(struct inspector, is_recording)},
    {"cuThreadExchangeStreamCaptureMode", offsetof(struct inspector, exchange_recording_mode)},
    {"cuMemsetD8Async", offsetof(struct inspector, fill)},
    {"cuGetErrorName", offsetof(struct inspector, error_name)},
    {"cuStreamQuery", offsetof(struct inspector, query)},
    {"cuFuncGetAttribute", offsetof(struct inspector, function_attribute)},
    {"cuCtxGetLimit", offsetof(struct inspector, limit)},
    {"cuGraphGetNodes", offsetof(struct inspector, nodes)},
    {"cuGraphNodeGetType", offsetof(struct inspector, node_type)},
    {"cuGraphKernelNodeGetParams_v2", offsetof(struct inspector, kernel_node)},
    {"cuGraphKernelNodeGetAttribute", offsetof(struct inspector, node_attribute)},
    {"cuGraphNodeGetDependencies_v2", offsetof(struct inspector, nodes_before)},
    {"cuGraphCreate", offsetof(struct inspector, create_graph)},
    {"cuGraphLaunch", offsetof(struct inspector, launch_graph)},
    {"cuGraphNodeGetEnabled", offsetof(struct inspector, is_node_enabled)},
    {"cuGraphNodeSetEnabled", offsetof(struct inspector, enable_node)},
    {"cuGraphHostNodeGetParams", offsetof(struct inspector, host_node)},
    {"cuGraphExecHostNodeSetParams", offsetof(struct inspector, set_host_node)},
    {"cuFuncGetName", offsetof(struct inspector, function_name)},
    {"cuKernelGetName", offsetof(struct inspector, kernel_name)},
    {"cuArray3DGetDescriptor_v2", offsetof(struct inspector, array_shape)},
    {"cuMemcpy3DAsync_v2", offsetof(struct inspector, copy_box)},
    {"cuLibraryLoadData", offsetof(struct inspector, load_library)},
    {"cuLibraryGetKernel", offsetof(struct inspector, library_kernel)},
};

struct inspector inspector;

bool inspector_open(struct error *err)
{
    return library_open("libcuda.so.1", rows, COUNT_OF(rows), &inspector, err) ||
           error_prefix(err, "this needs a driver for CUDA 12.4 or later: ");
}
