#include "inject/library/capture.h"

#include "cuda/demangle.h"
#include "inject/library/log.h"
#include "inject/library/regions.h"
#include "source/signature.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* CUPTI's numbers for cuLaunchKernel, cuLaunchCooperativeKernel and cuLaunchKernelEx; each also in its _ptsz
 * form. */
static const uint32_t launch_functions[] = {307, 442, 477, 478, 652, 653};

/* Their arguments, as CUPTI lays them out. A cooperative launch has no `extra`. */
struct plain_arguments {
    CUfunction function;
    unsigned grid[3], block[3], shared_bytes;
    CUstream stream;
    void **parameters, **extra;
};
struct extended_arguments {
    const CUlaunchConfig *config;
    CUfunction function;
    void **parameters, **extra;
};

struct launch_call {
    struct plain_arguments plain;
    unsigned cluster[3];
    bool cooperative;
};

static struct {
    pthread_mutex_t lock;
    struct arena arena;
    struct inspector driver;
    const char *kernel, *symbols;
    uint64_t launch, byte_limit, matches;
    struct regions regions;
} capture = {.lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local bool is_capturing;

static struct launch_call read_extended(const struct extended_arguments *given)
{
    const CUlaunchConfig *config = given->config;
    struct launch_call launch = {{given->function,
                                  {config->gridDimX, config->gridDimY, config->gridDimZ},
                                  {config->blockDimX, config->blockDimY, config->blockDimZ},
                                  config->sharedMemBytes,
                                  config->hStream,
                                  given->parameters,
                                  given->extra},
                                 {1, 1, 1},
                                 false};
    for (unsigned i = 0; i < config->numAttrs; i++) {
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            memcpy(launch.cluster, &config->attrs[i].value.clusterDim, sizeof launch.cluster);
        launch.cooperative |=
            config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && config->attrs[i].value.cooperative;
    }
    return launch;
}

static struct launch_call read_call(const struct cupti_call *call)
{
    struct launch_call launch = {.cluster = {1, 1, 1},
                                 .cooperative = strstr(call->function, "Cooperative") != NULL};
    if (strstr(call->function, "KernelEx"))
        launch = read_extended(call->arguments);
    else
        memcpy(&launch.plain, call->arguments,
               launch.cooperative ? offsetof(struct plain_arguments, extra) : sizeof launch.plain);
    if (!launch.plain.stream && strstr(call->function, "_ptsz"))
        launch.plain.stream = CU_STREAM_PER_THREAD;
    return launch;
}

static const char *packed_parameters(void **extra)
{
    for (; extra && *extra != CU_LAUNCH_PARAM_END; extra += 2)
        if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER)
            return extra[1];
    return NULL;
}

/* False past the last one. The runtime passes a CUkernel where the driver's own users pass a CUfunction. */
static bool find_parameter(CUfunction function, size_t index, size_t *offset, size_t *size)
{
    return capture.driver.function_parameter(function, index, offset, size) == CUDA_SUCCESS ||
           capture.driver.kernel_parameter(function, index, offset, size) == CUDA_SUCCESS;
}

static bool add_parameters(const struct plain_arguments *launch, struct error *err)
{
    const char *packed = packed_parameters(launch->extra);
    size_t offset = 0, size = 0;
    for (size_t i = 0; find_parameter(launch->function, i, &offset, &size); i++) {
        if (!launch->parameters && !packed)
            return error_set(err, ERROR_INPUT, "it was launched with no arguments");
        const unsigned char *bytes =
            launch->parameters ? launch->parameters[i] : (const void *)(packed + offset);
        struct buf hex = {0};
        for (size_t k = 0; k < size; k++)
            buf_printf(&hex, "%02x", bytes[k]);
        log_record("parameter=%s", buf_text(&hex));
        buf_free(&hex);
        if (!regions_add_parameter(&capture.regions, i, bytes, size, err))
            return false;
    }
    return true;
}

static bool find_module(CUfunction function, CUmodule *module)
{
    const struct inspector *driver = &capture.driver;
    CUfunction loaded = NULL;
    if (driver->function_module(module, function) == CUDA_SUCCESS)
        return true;
    return driver->kernel_function(&loaded, function) == CUDA_SUCCESS &&
           driver->function_module(module, loaded) == CUDA_SUCCESS;
}

static bool add_variables(CUfunction function, struct error *err)
{
    CUmodule module = NULL;
    if (!find_module(function, &module))
        return true;
    for (char *rest = arena_text(&capture.arena, capture.symbols); rest;) {
        const char *name = strsep(&rest, " ");
        struct region region = {0};
        bool exists =
            *name && capture.driver.find_variable(&region.base, &region.bytes, module, name) == CUDA_SUCCESS;
        if (exists && !regions_add_variable(&capture.regions, name, region, err))
            return false;
    }
    return true;
}

static bool save_before(const struct launch_call *launch, const char *symbol, struct error *err)
{
    const struct plain_arguments *plain = &launch->plain;
    capture.regions.stream = plain->stream;
    log_record("kernel=%s %s", symbol, demangle(&capture.arena, symbol));
    log_record("launch=%u %u %u %u %u %u %u %u %u %u %d", plain->grid[0], plain->grid[1], plain->grid[2],
               plain->block[0], plain->block[1], plain->block[2], plain->shared_bytes, launch->cluster[0],
               launch->cluster[1], launch->cluster[2], launch->cooperative);
    return add_variables(plain->function, err) && add_parameters(plain, err) &&
           regions_follow(&capture.regions, err) &&
           regions_save_before(&capture.regions, capture.byte_limit, err);
}

static bool save_after(const struct cupti_call *call, struct error *err)
{
    if (*call->status)
        return error_set(err, ERROR_ANSWER, "the program's own launch failed, with CUDA error %d",
                         *call->status);
    return regions_save_after(&capture.regions, err);
}

static bool is_wanted_kernel(const char *symbol, struct arena *arena)
{
    return text_equal(symbol, capture.kernel) || signature_matches(demangle(arena, symbol), capture.kernel);
}

/* A launch that is being recorded into a graph does not run now. */
static bool runs_now(CUstream stream)
{
    CUstreamCaptureStatus recording = CU_STREAM_CAPTURE_STATUS_NONE;
    return capture.driver.is_recording(stream, &recording) == CUDA_SUCCESS && !recording;
}

/* Of several processes, only the first to get here succeeds. */
static bool claim_capture(struct arena *arena)
{
    return mkdir(arena_printf(arena, "%s/claimed", getenv(INJECTION_FOLDER)), 0700) == 0;
}

/* Counts the launch if it is of the wanted kernel, and says whether it is the one to capture. */
static bool is_chosen(const struct cupti_call *call)
{
    if (!call->symbol)
        return false;
    struct arena arena = {0};
    CUstream stream = read_call(call).plain.stream;
    bool chosen = false;
    pthread_mutex_lock(&capture.lock);
    if (capture.matches < capture.launch && is_wanted_kernel(call->symbol, &arena) && runs_now(stream)) {
        capture.matches++;
        chosen = capture.matches == capture.launch && claim_capture(&arena);
    }
    pthread_mutex_unlock(&capture.lock);
    arena_free(&arena);
    return chosen;
}

/* CUPTI calls this on entering a launch function, and again on leaving it. */
static void on_launch(void *context, int domain, uint32_t function, const struct cupti_call *call)
{
    (void)context, (void)domain, (void)function;
    bool is_ours = call->is_leaving ? is_capturing : is_chosen(call);
    if (!is_ours)
        return;
    struct error err = {0};
    /* In the relaxed mode, waiting cannot spoil a graph that the program is recording on another stream. */
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    capture.driver.exchange_recording_mode(&mode);
    const struct launch_call launch = read_call(call);
    bool ok = call->is_leaving ? save_after(call, &err) : save_before(&launch, call->symbol, &err);
    capture.driver.exchange_recording_mode(&mode);
    is_capturing = ok && !call->is_leaving;
    if (!ok)
        log_record("refused=%d %s", (int)err.kind, err.message);
    else if (call->is_leaving)
        log_record("captured=1");
}

static const char *setting(const char *name)
{
    return arena_text(&capture.arena, getenv(name) ? getenv(name) : "");
}

bool capture_start(struct cupti *cupti, struct error *err)
{
    capture.kernel = setting(INJECTION_KERNEL);
    capture.symbols = setting(INJECTION_SYMBOLS);
    capture.launch = strtoull(setting(INJECTION_LAUNCH), NULL, 10);
    capture.byte_limit = strtoull(setting(INJECTION_BYTE_LIMIT), NULL, 10);
    capture.regions = (struct regions){.driver = &capture.driver, .folder = setting(INJECTION_DATA)};
    return inspector_open(&capture.driver, err) &&
           cupti_listen(cupti, launch_functions, COUNT_OF(launch_functions), on_launch, err);
}
