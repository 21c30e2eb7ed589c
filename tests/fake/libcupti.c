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

static cupti_give *give_buffer;
static cupti_take *take_buffer;
static cupti_hear *listener;

static void report_launch(const struct standin_launch *launch, const char *name, double microseconds)
{
    if (listener)
        listener(NULL, CUPTI_DRIVER_CALLS, 0,
                 &(struct cupti_call){microseconds > 0, "cuLaunchKernel", launch, &(int){0}, name});
    if (microseconds <= 0)
        return;
    struct cupti_kernel kernel = {
        .kind = CUPTI_KIND_KERNEL, .start = 1, .end = 1 + (uint64_t)(1000 * microseconds), .name = name};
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
    if (kind == CUPTI_KIND_KERNEL)
        *(standin_hook **)dlsym(RTLD_DEFAULT, "standin_launch_hook") = report_launch;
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
    (void)on, (void)subscriber, (void)domain, (void)function;
    return 0;
}
