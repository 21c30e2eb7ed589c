/* The driver's own functions, for the library that stands between it and a program. It never loads the
 * driver. */
#ifndef CUDA_RELAY_H
#define CUDA_RELAY_H

#include <cuda.h>
#include <stdbool.h>

/* Some of these came with CUDA 12.4, whose headers the build may lack, so all are declared here. */
struct relay {
    CUresult (*find_function)(const char *name, void **function, int version, cuuint64_t flags, void *status);
    CUresult (*driver_version)(int *version);
    CUresult (*current_context)(CUcontext *context);
    CUresult (*context_id)(CUcontext context, unsigned long long *id);
    CUresult (*context_device)(CUdevice *device);
    CUresult (*device_name)(char *name, int length, CUdevice device);
    CUresult (*device_attribute)(int *value, CUdevice_attribute attribute, CUdevice device);
    CUresult (*stream_context)(CUstream stream, CUcontext *context);
    CUresult (*is_recording)(CUstream stream, CUstreamCaptureStatus *status);
    CUresult (*exchange_recording_mode)(CUstreamCaptureMode *mode);
    CUresult (*pointer_attributes)(unsigned count, CUpointer_attribute *attributes, void **values,
                                   CUdeviceptr address);
    CUresult (*load_module)(CUmodule *module, const void *image);
    CUresult (*module_function)(CUfunction *function, CUmodule module, const char *name);
    CUresult (*kernel_function)(CUfunction *function, CUkernel kernel);
    CUresult (*function_module)(CUmodule *module, CUfunction function);
    CUresult (*find_variable)(CUdeviceptr *address, size_t *bytes, CUmodule module, const char *name);
    CUresult (*function_parameter)(CUfunction function, size_t index, size_t *offset, size_t *size);
    CUresult (*function_attribute)(int *value, CUfunction_attribute attribute, CUfunction function);
    CUresult (*set_function_attribute)(CUfunction function, CUfunction_attribute attribute, int value);
    CUresult (*function_name)(const char **name, CUfunction function);
    CUresult (*nodes)(CUgraph graph, CUgraphNode *nodes, size_t *count);
    CUresult (*node_type)(CUgraphNode node, CUgraphNodeType *type);
    CUresult (*kernel_node)(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *parameters);
    CUresult (*set_kernel_node)(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *parameters);
    CUresult (*set_instance_node)(CUgraphExec instance, CUgraphNode node,
                                  const CUDA_KERNEL_NODE_PARAMS *parameters);
    CUresult (*node_attribute)(CUgraphNode node, CUlaunchAttributeID attribute,
                               CUlaunchAttributeValue *value);
    CUresult (*clone_graph)(CUgraph *clone, CUgraph graph);
    CUresult (*find_in_clone)(CUgraphNode *copy, CUgraphNode node, CUgraph clone);
    CUresult (*destroy_graph)(CUgraph graph);
};

/* Filled by relay_open. */
extern struct relay relay;

/* The C library's dlsym, past any of that name in this library. */
typedef void *symbol_finder(void *handle, const char *name);
symbol_finder *relay_symbol_finder(void);

/* Null until the program has loaded the driver, and if that lacks the name. Any thread may call these. */
void *relay_find(const char *name);
/* Says whether the driver is loaded, and has all of the struct. */
bool relay_open(void);
/* The name of the driver's file, as in "libcuda.so.580.65.06". Call it once the relay is open. */
const char *relay_file_name(void);

#endif
