/* The driver functions with which the injected library looks at a program's launch. */
#ifndef CUDA_INSPECTOR_H
#define CUDA_INSPECTOR_H

#include "base/error.h"

#include <cuda.h>

/* Some of these came with CUDA 12.4, whose headers the build may lack, so all are declared here. */
struct inspector {
    CUresult (*function_parameter)(CUfunction function, size_t index, size_t *offset, size_t *size);
    CUresult (*kernel_parameter)(CUfunction kernel, size_t index, size_t *offset, size_t *size);
    CUresult (*kernel_function)(CUfunction *function, CUfunction kernel);
    CUresult (*function_module)(CUmodule *module, CUfunction function);
    CUresult (*find_variable)(CUdeviceptr *address, size_t *bytes, CUmodule module, const char *name);
    CUresult (*pointer_attribute)(void *value, CUpointer_attribute attribute, CUdeviceptr address);
    CUresult (*find_allocation)(CUdeviceptr *base, size_t *bytes, CUdeviceptr address);
    CUresult (*download)(void *to, CUdeviceptr from, size_t bytes, CUstream stream);
    CUresult (*fill)(CUdeviceptr address, unsigned char value, size_t bytes, CUstream stream);
    CUresult (*error_name)(CUresult status, const char **name);
    CUresult (*query)(CUstream stream);
    CUresult (*is_recording)(CUstream stream, CUstreamCaptureStatus *status);
    CUresult (*exchange_recording_mode)(CUstreamCaptureMode *mode);
    CUresult (*function_attribute)(int *value, CUfunction_attribute attribute, CUfunction function);
    CUresult (*limit)(size_t *value, CUlimit limit);
    CUresult (*wait)(CUstream stream);
    CUresult (*nodes)(CUgraph graph, CUgraphNode *nodes, size_t *count);
    CUresult (*node_type)(CUgraphNode node, CUgraphNodeType *type);
    CUresult (*kernel_node)(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *parameters);
    CUresult (*node_attribute)(CUgraphNode node, CUlaunchAttributeID attribute,
                               CUlaunchAttributeValue *value);
    CUresult (*nodes_before)(CUgraphNode node, CUgraphNode *nodes, uint64_t *edges, size_t *count);
    CUresult (*create_graph)(CUgraph *graph, unsigned flags);
    CUresult (*launch_graph)(CUgraphExec graph, CUstream stream);
    CUresult (*is_node_enabled)(CUgraphExec graph, CUgraphNode node, unsigned *is_enabled);
    CUresult (*enable_node)(CUgraphExec graph, CUgraphNode node, unsigned is_enabled);
    CUresult (*host_node)(CUgraphNode node, CUDA_HOST_NODE_PARAMS *call);
    CUresult (*set_host_node)(CUgraphExec graph, CUgraphNode node, const CUDA_HOST_NODE_PARAMS *call);
    CUresult (*function_name)(const char **name, CUfunction function);
    CUresult (*kernel_name)(const char **name, CUkernel kernel);
    CUresult (*array_shape)(CUDA_ARRAY3D_DESCRIPTOR *shape, CUarray array);
    CUresult (*copy_box)(const CUDA_MEMCPY3D *copy, CUstream stream);
    CUresult (*load_library)(CUlibrary *library, const void *code, CUjit_option *jit_options,
                             void **jit_values, unsigned jit_count, CUlibraryOption *options, void **values,
                             unsigned count);
    CUresult (*library_kernel)(CUkernel *kernel, CUlibrary library, const char *name);
};

/* Filled by inspector_open. */
extern struct inspector inspector;

bool inspector_open(struct error *err);

#endif
