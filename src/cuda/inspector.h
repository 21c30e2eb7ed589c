/* The driver functions with which the injected library looks at a program's launch. */
#ifndef CUDA_INSPECTOR_H
#define CUDA_INSPECTOR_H

#include "base/error.h"

#include <cuda.h>

/* Two of these came with CUDA 12.4, whose headers the build may lack, so all are declared here. */
struct inspector {
    CUresult (*function_parameter)(CUfunction function, size_t index, size_t *offset, size_t *size);
    CUresult (*kernel_parameter)(CUfunction kernel, size_t index, size_t *offset, size_t *size);
    CUresult (*kernel_function)(CUfunction *function, CUfunction kernel);
    CUresult (*function_module)(CUmodule *module, CUfunction function);
    CUresult (*find_variable)(CUdeviceptr *address, size_t *bytes, CUmodule module, const char *name);
    CUresult (*pointer_attribute)(void *value, CUpointer_attribute attribute, CUdeviceptr address);
    CUresult (*find_allocation)(CUdeviceptr *base, size_t *bytes, CUdeviceptr address);
    CUresult (*download)(void *to, CUdeviceptr from, size_t bytes, CUstream stream);
    CUresult (*wait)(CUstream stream);
    CUresult (*is_recording)(CUstream stream, CUstreamCaptureStatus *status);
    CUresult (*exchange_recording_mode)(CUstreamCaptureMode *mode);
};

bool inspector_open(struct inspector *inspector, struct error *err);

#endif
