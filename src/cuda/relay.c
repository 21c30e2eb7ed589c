#include "cuda/relay.h"

#include "cuda/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const struct symbol_row rows[] = {
    {"cuGetProcAddress_v2", offsetof(struct relay, find_function)},
    {"cuDriverGetVersion", offsetof(struct relay, driver_version)},
    {"cuCtxGetCurrent", offsetof(struct relay, current_context)},
    {"cuCtxGetId", offsetof(struct relay, context_id)},
    {"cuCtxGetDevice", offsetof(struct relay, context_device)},
    {"cuDeviceGetName", offsetof(struct relay, device_name)},
    {"cuDeviceGetAttribute", offsetof(struct relay, device_attribute)},
    {"cuStreamGetCtx", offsetof(struct relay, stream_context)},
    {"cuStreamIsCapturing", offsetof(struct relay, is_recording)},
    {"cuThreadExchangeStreamCaptureMode", offsetof(struct relay, exchange_recording_mode)},
    {"cuPointerGetAttributes", offsetof(struct relay, pointer_attributes)},
    {"cuModuleLoadData", offsetof(struct relay, load_module)},
    {"cuModuleGetFunction", offsetof(struct relay, module_function)},
    {"cuKernelGetFunction", offsetof(struct relay, kernel_function)},
    {"cuFuncGetModule", offsetof(struct relay, function_module)},
    {"cuModuleGetGlobal_v2", offsetof(struct relay, find_variable)},
    {"cuFuncGetParamInfo", offsetof(struct relay, function_parameter)},
    {"cuFuncGetAttribute", offsetof(struct relay, function_attribute)},
    {"cuFuncSetAttribute", offsetof(struct relay, set_function_attribute)},
    {"cuFuncGetName", offsetof(struct relay, function_name)},
    {"cuGraphGetNodes", offsetof(struct relay, nodes)},
    {"cuGraphNodeGetType", offsetof(struct relay, node_type)},
    {"cuGraphKernelNodeGetParams_v2", offsetof(struct relay, kernel_node)},
    {"cuGraphKernelNodeSetParams_v2", offsetof(struct relay, set_kernel_node)},
    {"cuGraphExecKernelNodeSetParams_v2", offsetof(struct relay, set_instance_node)},
    {"cuGraphKernelNodeGetAttribute", offsetof(struct relay, node_attribute)},
    {"cuGraphClone", offsetof(struct relay, clone_graph)},
    {"cuGraphNodeFindInClone", offsetof(struct relay, find_in_clone)},
    {"cuGraphDestroy", offsetof(struct relay, destroy_graph)},
};

struct relay relay;
static bool is_whole;
static char driver_path[PATH_MAX];

symbol_finder *relay_symbol_finder(void)
{
    /* Its version on any machine since glibc 2.34, and before that on x86-64 and on Arm. */
    static const char *const versions[] = {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"};
    static symbol_finder *_Atomic finder;
    for (size_t i = 0; !finder && i < COUNT_OF(versions); i++)
        finder = (symbol_finder *)dlvsym(RTLD_NEXT, "dlsym", versions[i]);
    return finder;
}

void *relay_find(const char *name)
{
    static void *_Atomic driver;
    if (!driver)
        driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    return driver ? relay_symbol_finder()(driver, name) : NULL;
}

static void find_all(void)
{
    Dl_info file;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        void *function = relay_find(rows[i].name);
        if (!function)
            return;
        memcpy((char *)&relay + rows[i].offset, &function, sizeof function);
    }
    is_whole = dladdr((void *)relay.driver_version, &file) && realpath(file.dli_fname, driver_path);
}

bool relay_open(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static _Atomic bool is_loaded;
    if (!is_loaded && relay_find("cuInit"))
        is_loaded = true;
    if (is_loaded)
        pthread_once(&once, find_all);
    return is_loaded && is_whole;
}

const char *relay_file_name(void)
{
    return strrchr(driver_path, '/') + 1;
}
