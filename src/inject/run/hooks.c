/*
 * The library that `gputune run` preloads. It stands in for some of the driver's functions, however the
 * program finds them: by linking, by dlsym, or by cuGetProcAddress, as the CUDA runtime does.
 */
#include "inject/run/aliasing.h"
#include "inject/run/graphs.h"
#include "inject/run/swap.h"
#include "source/module_image.h"

#include <dlfcn.h>
#include <string.h>

enum { LEGACY_STREAM = 1, PER_THREAD_STREAM = 2 }; /* cuGetProcAddress's flags */

/* The name that the driver exports; and the name and CUDA version by which cuGetProcAddress gives that
 * function. */
#define HOOKS(X)                                                                                             \
    X(cuGetProcAddress, cuGetProcAddress, 11030)                                                             \
    X(cuGetProcAddress_v2, cuGetProcAddress, 12000)                                                          \
    X(cuLaunchKernel, cuLaunchKernel, 4000)                                                                  \
    X(cuLaunchKernel_ptsz, cuLaunchKernel, 7000)                                                             \
    X(cuLaunchKernelEx, cuLaunchKernelEx, 11060)                                                             \
    X(cuLaunchKernelEx_ptsz, cuLaunchKernelEx, 11060)                                                        \
    X(cuModuleLoad, cuModuleLoad, 2000)                                                                      \
    X(cuModuleLoadData, cuModuleLoadData, 2000)                                                              \
    X(cuModuleLoadDataEx, cuModuleLoadDataEx, 2010)                                                          \
    X(cuModuleLoadFatBinary, cuModuleLoadFatBinary, 2000)                                                    \
    X(cuLibraryLoadData, cuLibraryLoadData, 12000)                                                           \
    X(cuModuleGetFunction, cuModuleGetFunction, 2000)                                                        \
    X(cuLibraryGetKernel, cuLibraryGetKernel, 12000)                                                         \
    X(cuLibraryGetModule, cuLibraryGetModule, 12000)                                                         \
    X(cuKernelGetFunction, cuKernelGetFunction, 12000)                                                       \
    X(cuModuleUnload, cuModuleUnload, 2000)                                                                  \
    X(cuLibraryUnload, cuLibraryUnload, 12000)                                                               \
    X(cuMemFree_v2, cuMemFree, 3020)                                                                         \
    X(cuMemFreeHost, cuMemFreeHost, 2000)                                                                    \
    X(cuMemFreeAsync, cuMemFreeAsync, 11020)                                                                 \
    X(cuMemFreeAsync_ptsz, cuMemFreeAsync, 11020)                                                            \
    X(cuMemHostUnregister, cuMemHostUnregister, 4000)                                                        \
    X(cuMemAddressFree, cuMemAddressFree, 10020)                                                             \
    X(cuIpcCloseMemHandle, cuIpcCloseMemHandle, 4010)                                                        \
    X(cuGraphInstantiateWithFlags, cuGraphInstantiateWithFlags, 11040)                                       \
    X(cuGraphInstantiateWithParams, cuGraphInstantiateWithParams, 12000)                                     \
    X(cuGraphInstantiateWithParams_ptsz, cuGraphInstantiateWithParams, 12000)                                \
    X(cuGraphExecUpdate_v2, cuGraphExecUpdate, 12000)                                                        \
    X(cuGraphExecKernelNodeSetParams_v2, cuGraphExecKernelNodeSetParams, 12000)                              \
    X(cuGraphExecDestroy, cuGraphExecDestroy, 10000)                                                         \
    X(cuGraphLaunch, cuGraphLaunch, 10000)                                                                   \
    X(cuGraphLaunch_ptsz, cuGraphLaunch, 10000)

#define AS_TAG(name, base, version) HOOK_##name,
enum hook { HOOKS(AS_TAG) HOOK_COUNT };

/* cuda.h declares some of these names, and makes macros of others. */
#define HOOK(name, ...)                                                                                      \
    CUresult hook_##name(__VA_ARGS__) __asm__(#name) __attribute__((visibility("default")));                 \
    CUresult hook_##name(__VA_ARGS__)
/* The driver's own function of that name. */
#define DRIVER(name) ((__typeof__(&hook_##name))driver_function(HOOK_##name))

#define AS_NAMES(name, base, version) {#name, #base, version},
static const struct {
    const char *name, *base;
    int version;
} rows[] = {HOOKS(AS_NAMES)};

static CUresult is_missing(void)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

/* Until the driver is loaded, a library of the program's may provide the name, to load it on demand. */
static void *driver_function(enum hook hook)
{
    static void *_Atomic functions[HOOK_COUNT];
    if (!functions[hook])
        functions[hook] = relay_find(rows[hook].name);
    void *function = functions[hook] ? functions[hook] : relay_symbol_finder()(RTLD_NEXT, rows[hook].name);
    return function ? function : (void *)is_missing;
}

struct plain_launch {
    enum hook hook;
    CUstream stream;
};

static CUresult launch_plainly(const struct kernel_call *call, const void *details)
{
    const struct plain_launch *plain = details;
    return ((__typeof__(&cuLaunchKernel))driver_function(plain->hook))(
        call->function, call->grid[0], call->grid[1], call->grid[2], call->block[0], call->block[1],
        call->block[2], call->shared_bytes, plain->stream, call->parameters, call->extra);
}

static CUresult hear_plain_launch(enum hook hook, const struct kernel_call *call, CUstream stream)
{
    const struct original *original = originals_find(call->function);
    const struct plain_launch plain = {hook, stream};
    CUstream usual = hook == HOOK_cuLaunchKernel ? CU_STREAM_LEGACY : CU_STREAM_PER_THREAD;
    return original ? swap_launch(original, call, stream ? stream : usual, false, launch_plainly, &plain)
                    : launch_plainly(call, &plain);
}

#define PLAIN_LAUNCH_HOOK(name)                                                                              \
    HOOK(name, CUfunction function, unsigned x, unsigned y, unsigned z, unsigned width, unsigned height,     \
         unsigned depth, unsigned shared_bytes, CUstream stream, void **parameters, void **extra)            \
    {                                                                                                        \
        const struct kernel_call call = {function,     {x, y, z},  {width, height, depth},                   \
                                         shared_bytes, parameters, extra};                                   \
        return hear_plain_launch(HOOK_##name, &call, stream);                                                \
    }
PLAIN_LAUNCH_HOOK(cuLaunchKernel)
PLAIN_LAUNCH_HOOK(cuLaunchKernel_ptsz)

struct extended_launch {
    __typeof__(&cuLaunchKernelEx) launch;
    const CUlaunchConfig *config;
};

static CUresult launch_extended(const struct kernel_call *call, const void *details)
{
    const struct extended_launch *extended = details;
    CUlaunchConfig config = *extended->config;
    config.gridDimX = call->grid[0], config.gridDimY = call->grid[1], config.gridDimZ = call->grid[2];
    config.blockDimX = call->block[0], config.blockDimY = call->block[1], config.blockDimZ = call->block[2];
    return extended->launch(&config, call->function, call->parameters, call->extra);
}

static CUresult hear_extended_launch(enum hook hook, const CUlaunchConfig *config, CUfunction function,
                                     void **parameters, void **extra)
{
    const struct extended_launch extended = {driver_function(hook), config};
    const struct original *original = config ? originals_find(function) : NULL;
    if (!original)
        return extended.launch(config, function, parameters, extra);
    const struct kernel_call call = {function,
                                     {config->gridDimX, config->gridDimY, config->gridDimZ},
                                     {config->blockDimX, config->blockDimY, config->blockDimZ},
                                     config->sharedMemBytes,
                                     parameters,
                                     extra};
    CUstream usual = hook == HOOK_cuLaunchKernelEx ? CU_STREAM_LEGACY : CU_STREAM_PER_THREAD;
    bool is_coupled = false;
    for (unsigned i = 0; i < config->numAttrs; i++)
        is_coupled |= attribute_couples(config->attrs[i].id, &config->attrs[i].value);
    return swap_launch(original, &call, config->hStream ? config->hStream : usual, is_coupled,
                       launch_extended, &extended);
}

HOOK(cuLaunchKernelEx, const CUlaunchConfig *config, CUfunction function, void **parameters, void **extra)
{
    return hear_extended_launch(HOOK_cuLaunchKernelEx, config, function, parameters, extra);
}

HOOK(cuLaunchKernelEx_ptsz, const CUlaunchConfig *config, CUfunction function, void **parameters,
     void **extra)
{
    return hear_extended_launch(HOOK_cuLaunchKernelEx_ptsz, config, function, parameters, extra);
}

/* Each of these passes the call's status on. */
static CUresult after_load(CUresult status, void *const *handle, const void *image, bool is_library)
{
    if (status == CUDA_SUCCESS)
        originals_note_load(*handle, image, is_library);
    return status;
}

static CUresult after_member(CUresult status, void *const *handle, const void *owner, const char *name,
                             bool has_context)
{
    if (status == CUDA_SUCCESS)
        originals_note_member(*handle, owner, name, has_context);
    return status;
}

static CUresult after_instance(CUresult status, const CUgraphExec *instance, CUgraph graph,
                               unsigned long long flags)
{
    if (status == CUDA_SUCCESS)
        graphs_note_instance(*instance, graph, flags);
    return status;
}

HOOK(cuModuleLoad, void **module, const char *path)
{
    struct buf image = {0};
    const CUresult status = DRIVER(cuModuleLoad)(module, path);
    if (status == CUDA_SUCCESS && module_image_read(path, &image))
        originals_note_load(*module, image.data, false);
    buf_free(&image);
    return status;
}

HOOK(cuModuleLoadData, void **module, const void *image)
{
    return after_load(DRIVER(cuModuleLoadData)(module, image), module, image, false);
}

HOOK(cuModuleLoadFatBinary, void **module, const void *image)
{
    return after_load(DRIVER(cuModuleLoadFatBinary)(module, image), module, image, false);
}

HOOK(cuModuleLoadDataEx, void **module, const void *image, unsigned count, void *options, void *values)
{
    return after_load(DRIVER(cuModuleLoadDataEx)(module, image, count, options, values), module, image,
                      false);
}

HOOK(cuLibraryLoadData, void **library, const void *image, void *jit_options, void *jit_values,
     unsigned jit_count, void *options, void *values, unsigned count)
{
    return after_load(
        DRIVER(cuLibraryLoadData)(library, image, jit_options, jit_values, jit_count, options, values, count),
        library, image, true);
}

HOOK(cuModuleGetFunction, void **function, void *module, const char *name)
{
    return after_member(DRIVER(cuModuleGetFunction)(function, module, name), function, module, name, true);
}

HOOK(cuLibraryGetKernel, void **kernel, void *library, const char *name)
{
    return after_member(DRIVER(cuLibraryGetKernel)(kernel, library, name), kernel, library, name, false);
}

HOOK(cuLibraryGetModule, void **module, void *library)
{
    return after_member(DRIVER(cuLibraryGetModule)(module, library), module, library, NULL, true);
}

HOOK(cuKernelGetFunction, void **function, void *kernel)
{
    return after_member(DRIVER(cuKernelGetFunction)(function, kernel), function, kernel, NULL, true);
}

#define UNLOAD_HOOK(name)                                                                                    \
    HOOK(name, void *handle)                                                                                 \
    {                                                                                                        \
        originals_note_unload(handle);                                                                       \
        return DRIVER(name)(handle);                                                                         \
    }
UNLOAD_HOOK(cuModuleUnload)
UNLOAD_HOOK(cuLibraryUnload)

/* Each takes one word or two, and passing a second does no harm. Another thread may get the address before it
 * returns. */
#define RELEASE_HOOK(name)                                                                                   \
    HOOK(name, uint64_t address, uint64_t other)                                                             \
    {                                                                                                        \
        allocations_note_release();                                                                          \
        const CUresult status = DRIVER(name)(address, other);                                                \
        allocations_note_release();                                                                          \
        return status;                                                                                       \
    }
RELEASE_HOOK(cuMemFree_v2)
RELEASE_HOOK(cuMemFreeHost)
RELEASE_HOOK(cuMemFreeAsync)
RELEASE_HOOK(cuMemFreeAsync_ptsz)
RELEASE_HOOK(cuMemHostUnregister)
RELEASE_HOOK(cuMemAddressFree)
RELEASE_HOOK(cuIpcCloseMemHandle)

HOOK(cuGraphInstantiateWithFlags, CUgraphExec *instance, CUgraph graph, unsigned long long flags)
{
    return after_instance(DRIVER(cuGraphInstantiateWithFlags)(instance, graph, flags), instance, graph,
                          flags);
}

#define INSTANTIATE_HOOK(name)                                                                               \
    HOOK(name, CUgraphExec *instance, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS *settings)                \
    {                                                                                                        \
        return after_instance(DRIVER(name)(instance, graph, settings), instance, graph,                      \
                              settings ? settings->flags : 0);                                               \
    }
INSTANTIATE_HOOK(cuGraphInstantiateWithParams)
INSTANTIATE_HOOK(cuGraphInstantiateWithParams_ptsz)

HOOK(cuGraphExecUpdate_v2, CUgraphExec instance, CUgraph graph, void *result)
{
    return graphs_update(instance, graph, result, DRIVER(cuGraphExecUpdate_v2));
}

HOOK(cuGraphExecKernelNodeSetParams_v2, CUgraphExec instance, CUgraphNode node,
     const CUDA_KERNEL_NODE_PARAMS *parameters)
{
    return parameters && stock_get()->count
               ? graphs_set_node(instance, node, parameters)
               : DRIVER(cuGraphExecKernelNodeSetParams_v2)(instance, node, parameters);
}

HOOK(cuGraphExecDestroy, CUgraphExec instance)
{
    graphs_forget(instance);
    return DRIVER(cuGraphExecDestroy)(instance);
}

#define GRAPH_LAUNCH_HOOK(name)                                                                              \
    HOOK(name, CUgraphExec instance, CUstream stream)                                                        \
    {                                                                                                        \
        graphs_count_launch(instance);                                                                       \
        return DRIVER(name)(instance, stream);                                                               \
    }
GRAPH_LAUNCH_HOOK(cuGraphLaunch)
GRAPH_LAUNCH_HOOK(cuGraphLaunch_ptsz)

static void *own_function(enum hook hook);

/* A later version of a function may take other arguments. So it is stood in for only if it is the one that is
 * known. */
static CUresult after_search(CUresult status, const char *base, void **function)
{
    for (enum hook hook = 0; status == CUDA_SUCCESS && hook < HOOK_COUNT; hook++) {
        const cuuint64_t flags = strstr(rows[hook].name, "_ptsz") ? PER_THREAD_STREAM : LEGACY_STREAM;
        void *known = NULL;
        if (text_equal(base, rows[hook].base) && relay_open() &&
            !relay.find_function(base, &known, rows[hook].version, flags, NULL) && known &&
            known == *function)
            *function = own_function(hook);
    }
    return status;
}

HOOK(cuGetProcAddress_v2, const char *base, void **function, int version, cuuint64_t flags, void *outcome)
{
    return after_search(DRIVER(cuGetProcAddress_v2)(base, function, version, flags, outcome), base, function);
}

#undef cuGetProcAddress
HOOK(cuGetProcAddress, const char *base, void **function, int version, cuuint64_t flags)
{
    return after_search(DRIVER(cuGetProcAddress)(base, function, version, flags), base, function);
}

#define AS_ADDRESS(name, base, version) (void *)hook_##name,
static void *own_function(enum hook hook)
{
    static void *const functions[] = {HOOKS(AS_ADDRESS)};
    return functions[hook];
}

/* It calls nothing for other names, since a sanitizer looks up the C library's functions before they may be
 * called. */
static enum hook find_hook(const char *name)
{
    enum hook hook = name[0] == 'c' && name[1] == 'u' && name[2] >= 'A' && name[2] <= 'Z' ? 0 : HOOK_COUNT;
    while (hook < HOOK_COUNT && !text_equal(name, rows[hook].name))
        hook++;
    return hook;
}

__attribute__((noinline)) static void *find_hooked_symbol(void *handle, const char *name, enum hook hook)
{
    const void *drivers = relay_find(name);
    void *found = relay_symbol_finder()(handle, name);
    if (found == own_function(hook) && !drivers)
        return relay_symbol_finder()(RTLD_NEXT, name); /* it is not there without this library */
    return found && found == drivers ? own_function(hook) : found;
}

void *hook_dlsym(void *handle, const char *name) __asm__("dlsym") __attribute__((visibility("default")));

/* dlsym answers by its caller's address, so this must end in a jump to it, which optimisation makes of the
 * last call. */
void *hook_dlsym(void *handle, const char *name)
{
    const enum hook hook = handle == RTLD_NEXT ? HOOK_COUNT : find_hook(name);
    if (hook < HOOK_COUNT)
        return find_hooked_symbol(handle, name, hook);
    return relay_symbol_finder()(handle, name);
}
