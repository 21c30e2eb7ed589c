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
};

bool inspector_open(struct inspector *inspector, struct error *err)
{
    return library_open("libcuda.so.1", rows, COUNT_OF(rows), inspector, err) ||
           error_prefix(err, "capturing needs a driver for CUDA 12.4 or later: ");
}
