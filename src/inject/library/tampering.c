#include "inject/library/tampering.h"

#include "base/clock.h"
#include "cuda/inspector.h"
#include "inject/library/launches.h"
#include "inject/protocol.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const char *skipped;
static uint64_t delay_ns;
static CUkernel idle_kernel;

void tampering_start(void)
{
    const char *delay = getenv(INJECTION_DELAY);
    delay_ns = delay ? strtoull(delay, NULL, 10) : 0;
    skipped = getenv(INJECTION_SKIPPED);
}

static void load_idle_kernel(void)
{
    static const char ptx[] =
        ".version 7.0\n.target sm_52\n.address_size 64\n.entry gputune_idle() { ret; }\n";
    CUlibrary library = NULL;
    if (inspector.load_library(&library, ptx, NULL, NULL, 0, NULL, NULL, 0) == CUDA_SUCCESS)
        inspector.library_kernel(&idle_kernel, library, "gputune_idle");
}

static bool is_skipped(const char *symbol)
{
    for (const char *at = skipped; at && (at = strstr(at + 1, symbol));)
        if (at[-1] == ' ' && at[strlen(symbol)] == ' ')
            return true;
    return false;
}

/* The driver reads the arguments back after this callback. CUPTI does not promise that, so gputune looks at
 * which kernels really ran. */
static void launch_idle_kernel_instead(const struct cupti_call *call)
{
    static _Thread_local CUlaunchConfig config;
    if (strstr(call->function, "KernelEx")) {
        struct extended_arguments *arguments = (void *)call->arguments;
        config = *arguments->config;
        config.sharedMemBytes = 0;
        *arguments = (struct extended_arguments){&config, (CUfunction)idle_kernel, NULL, NULL};
        return;
    }
    struct plain_arguments *arguments = (void *)call->arguments;
    arguments->function = (CUfunction)idle_kernel;
    arguments->shared_bytes = 0;
    arguments->parameters = NULL;
    if (!strstr(call->function, "Cooperative"))
        arguments->extra = NULL;
}

void tampering_hear_launch(const struct cupti_call *call)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (call->is_leaving)
        return;
    /* A sleep could not be as short as a program of very many launches needs. */
    for (uint64_t start = clock_ns(); clock_ns() - start < delay_ns;)
        continue;
    if (strstr(call->function, "Graph") || !call->symbol || !is_skipped(call->symbol))
        return;
    pthread_once(&once, load_idle_kernel);
    if (idle_kernel)
        launch_idle_kernel_instead(call);
}
