/* A stand-in for CUPTI, which hears of launches from the stand-in driver. It tests control flow only. */
#include "cuda/cupti.h"
#include "standin_hook.h"

#include <dlfcn.h>
#include <string.h>

int cuptiActivityRegisterCallbacks(cupti_give *give, cupti_take *take);
int cuptiActivityEnable(int kind);
int cuptiActivityGetNextRecord(const uint8_t *buffer, size_t used, const uint32_t **kind);
int cuptiActivityFlushAll(uint32_t flags);
int cuptiGetResultString(int status, const char **text);
int cuptiSubscribe(void **subscriber, cupti_hear *hear, void *context);
int cuptiEnableCallback(uint32_t on, void *subscriber, int domain, uint32_t function);
int cuptiGetCallbackName(int domain, uint32_t function, const char **name);
int cuptiGetTimestamp(uint64_t *now);

static const char *const functions[] = {"",
                                        "cuLaunchKernel",
                                        "cuMemAlloc_v2",
                                        "cuStreamSynchronize",
                                        "cuMemcpyDtoHAsync_v2",
                                        "cuModuleLoadData",
                                        "cuTensorMapEncodeTiled"};
static bool is_heard[COUNT_OF(functions)];
static uint64_t clock_ns = 1;
static cupti_give *give_buffer;
static cupti_take *take_buffer;
static cupti_hear *listener;

static void report(struct cupti_call call)
{
    for (uint32_t i = 0; i < COUNT_OF(functions); i++)
        if (is_heard[i] && !strcmp(functions[i], call.function))
            listener(NULL, CUPTI_DRIVER_CALLS, i, &call);
}

static void report_call(const char *function, const void *arguments, int status)
{
    report((struct cupti_call){
        .is_leaving = true, .function = function, .arguments = arguments, .status = &status});
}

static void report_before(const char *function, void *arguments)
{
    report((struct cupti_call){.function = function, .arguments = arguments, .status = &(int){0}});
}

static void report_module(const void *cubin, size_t size)
{
    if (listener)
        listener(NULL, CUPTI_RESOURCES, CUPTI_MODULE_LOADED,
                 &(struct cupti_resource){.module = &(struct cupti_module){0, size, cubin}});
}

static void report_launch(const struct standin_launch *launch, const char *name, double microseconds)
{
    const uint64_t start = clock_ns;
    clock_ns += (uint64_t)(1000 * microseconds);
    report((struct cupti_call){microseconds > 0, "cuLaunchKernel", launch, &(int){0}, name});
    if (microseconds <= 0)
        return;
    struct cupti_kernel kernel = {.kind = CUPTI_KIND_KERNEL, .start = start, .end = clock_ns, .name = name};
    uint8_t *buffer = NULL;
    size_t size = 0, limit = 0;
    memcpy(kernel.grid, launch->grid, sizeof kernel.grid);
    memcpy(kernel.block, launch->block, sizeof kernel.block);
    give_buffer(&buffer, &size, &limit);
    take_buffer(NULL, 0, memcpy(buffer, &kernel, sizeof kernel), size, sizeof kernel);
}

int cuptiActivityRegisterCallbacks(cupti_give *give, cupti_take *take)
{
    give_buffer = give;
    take_buffer = take;
    return 0;
}

int cuptiActivityEnable(int kind)
{
    static const struct standin_hooks hooks = {report_launch, report_call, report_before, report_module};
    if (kind == CUPTI_KIND_KERNEL)
        *(const struct standin_hooks **)dlsym(dlopen("libcuda.so.1", RTLD_NOW), "standin_hooks") = &hooks;
    return 0;
}

int cuptiActivityGetNextRecord(const uint8_t *buffer, size_t used, const uint32_t **kind)
{
    bool is_over = *kind || !used;
    *kind = (const uint32_t *)buffer;
    return is_over;
}

int cuptiActivityFlushAll(uint32_t flags)
{
    (void)flags;
    return 0;
}

int cuptiGetResultString(int status, const char **text)
{
    *text = "the stand-in refuses";
    return status;
}

int cuptiSubscribe(void **subscriber, cupti_hear *hear, void *context)
{
    *subscriber = context;
    listener = hear;
    return 0;
}

int cuptiEnableCallback(uint32_t on, void *subscriber, int domain, uint32_t function)
{
    (void)subscriber;
    if (domain == CUPTI_DRIVER_CALLS)
        is_heard[function] = on;
    return 0;
}

int cuptiGetCallbackName(int domain, uint32_t function, const char **name)
{
    *name = domain == CUPTI_DRIVER_CALLS && function < COUNT_OF(functions) ? functions[function] : NULL;
    return !*name;
}

int cuptiGetTimestamp(uint64_t *now)
{
    *now = clock_ns;
    return 0;
}
