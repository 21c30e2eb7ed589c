#include "worker/gpu/gpu.h"

enum { HELPER_BLOCKS_PER_SM = 8 };

static bool require(struct gpu *gpu, CUresult status, const char *action)
{
    return status == CUDA_SUCCESS || error_set(&gpu->err, ERROR_MACHINE, "cannot %s on %s: %s", action,
                                               gpu->target.name, driver_explain(&gpu->arena, status));
}

bool gpu_create_context(struct gpu *gpu, int index)
{
    static const char action[] = "create a context";
    return require(gpu, driver.cuDeviceGet(&gpu->device, index), action) &&
           require(gpu, driver.cuDevicePrimaryCtxRetain(&gpu->context, gpu->device), action) &&
           require(gpu, driver.cuCtxSetCurrent(gpu->context), action) &&
           require(gpu, driver.cuStreamCreate(&gpu->stream, CU_STREAM_DEFAULT), action) && gpu_acquire(gpu);
}

bool gpu_acquire(struct gpu *gpu)
{
    static const char action[] = "set up a context";
    gpu->reports.bytes = sizeof gpu->mailbox->findings;
    return require(gpu, driver.cuEventCreate(&gpu->started, CU_EVENT_DEFAULT), action) &&
           require(gpu, driver.cuEventCreate(&gpu->ended, CU_EVENT_DEFAULT), action) &&
           require(gpu, driver.cuMemAlloc(&gpu->reports.address, gpu->reports.bytes), action) &&
           require(
               gpu,
               driver.cuMemHostAlloc((void **)&gpu->mailbox, sizeof *gpu->mailbox, CU_MEMHOSTALLOC_DEVICEMAP),
               action) &&
           require(gpu, driver.cuMemHostGetDevicePointer(&gpu->mailbox_address, gpu->mailbox, 0), action);
}

void gpu_give_back(struct gpu *gpu)
{
    driver.cuStreamSynchronize(gpu->stream);
    for (size_t i = 0; i < KERNEL_COUNT && gpu->helper_modules[i]; i++)
        driver.cuModuleUnload(gpu->helper_modules[i]);
    gpu_release(&gpu->sweep);
    gpu_release(&gpu->reports);
    if (gpu->mailbox)
        driver.cuMemFreeHost(gpu->mailbox);
    if (gpu->started)
        driver.cuEventDestroy(gpu->started);
    if (gpu->ended)
        driver.cuEventDestroy(gpu->ended);
}

bool gpu_load_helpers(struct gpu *gpu, const struct plan *helpers)
{
    static const char action[] = "load compiled code";
    gpu->mailbox->gate = (struct gate){0};
    bool ok = true;
    for (size_t i = 0; ok && i < KERNEL_COUNT; i++)
        ok = require(gpu, driver.cuModuleLoadData(&gpu->helper_modules[i], helpers->images[i]->code),
                     action) &&
             require(gpu,
                     driver.cuModuleGetFunction(&gpu->helpers[i], gpu->helper_modules[i],
                                                helpers->images[i]->kernels->symbol),
                     action);
    return ok && require(gpu,
                         driver.cuFuncSetAttribute(gpu->helpers[KERNEL_POISON_SHARED],
                                                   CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                   (int)gpu->target.max_shared),
                         action);
}

CUresult gpu_stop_recording(struct gpu *gpu, CUgraph *graph)
{
    const bool was_recording = gpu->is_recording;
    gpu->is_recording = false;
    return was_recording ? driver.cuStreamEndCapture(gpu->stream, graph) : CUDA_SUCCESS;
}

bool gpu_check(struct gpu *gpu, CUresult status, const char *action)
{
    CUgraph unfinished = NULL;
    if (status == CUDA_SUCCESS)
        return true;
    if (gpu_stop_recording(gpu, &unfinished) == CUDA_SUCCESS && unfinished)
        driver.cuGraphDestroy(unfinished);
    __atomic_store_n(&gpu->mailbox->gate.opened, gpu->ticket, __ATOMIC_RELEASE);
    CUresult sticky = driver.cuStreamSynchronize(gpu->stream);
    gpu->broken = sticky != CUDA_SUCCESS;
    if (gpu->broken)
        return result_fail(&gpu->result, &gpu->arena, OUTCOME_CRASHED, "%s",
                           driver_explain(&gpu->arena, sticky));
    return result_fail(&gpu->result, &gpu->arena, OUTCOME_LAUNCH_FAILED, "%s failed: %s", action,
                       driver_explain(&gpu->arena, status));
}

bool gpu_wait(struct gpu *gpu, bool runs_users_code)
{
    gpu->beat(gpu, runs_users_code);
    CUresult status = driver.cuStreamSynchronize(gpu->stream);
    gpu->broken |= status != CUDA_SUCCESS;
    return status == CUDA_SUCCESS ||
           result_fail(&gpu->result, &gpu->arena, OUTCOME_CRASHED, "%s", driver_explain(&gpu->arena, status));
}

bool gpu_reserve(struct gpu *gpu, struct allocation *allocation, uint64_t bytes)
{
    if (allocation->bytes >= bytes)
        return true;
    gpu->beat(gpu, false);
    gpu_release(allocation);
    if (driver.cuMemAlloc(&allocation->address, bytes) != CUDA_SUCCESS)
        return false;
    allocation->bytes = bytes;
    return true;
}

void gpu_release(struct allocation *allocation)
{
    if (allocation->bytes)
        driver.cuMemFree(allocation->address);
    *allocation = (struct allocation){0};
}

uint64_t gpu_free_bytes(void)
{
    size_t available = 0, total = 0;
    driver.cuMemGetInfo(&available, &total);
    return available;
}

bool gpu_queue_helper(struct gpu *gpu, enum helper_kernel kernel, void *args, uint64_t items)
{
    unsigned threads = (unsigned)MAX(1, MIN(items, HELPER_THREADS));
    uint64_t blocks = MIN((items + threads - 1) / threads, (uint64_t)gpu->target.sms * HELPER_BLOCKS_PER_SM);
    /* Whole warps, as the kernels sum across them. */
    threads = (threads + 31) / 32 * 32;
    return gpu_check(gpu,
                     driver.cuLaunchKernel(gpu->helpers[kernel], (unsigned)MAX(blocks, 1), 1, 1, threads, 1,
                                           1, 0, gpu->stream, &args, NULL),
                     "the launch of one of gputune's own kernels");
}

/* Only one block fits an SM, and twice as many as there are SMs will reach them all. */
bool gpu_queue_poison_shared(struct gpu *gpu, unsigned poison)
{
    struct poison_shared_args args = {(unsigned)gpu->target.max_shared, poison};
    return gpu_check(gpu,
                     driver.cuLaunchKernel(gpu->helpers[KERNEL_POISON_SHARED], 2 * (unsigned)gpu->target.sms,
                                           1, 1, HELPER_THREADS, 1, 1, args.bytes, gpu->stream,
                                           &(void *){&args}, NULL),
                     "the launch of one of gputune's own kernels");
}

bool gpu_queue_copy(struct gpu *gpu, CUdeviceptr to, CUdeviceptr from, uint64_t bytes)
{
    return !bytes || gpu_check(gpu, driver.cuMemcpyDtoDAsync(to, from, bytes, gpu->stream), "a copy");
}

bool gpu_queue_clear(struct gpu *gpu, CUdeviceptr address, uint64_t bytes)
{
    return !bytes || gpu_check(gpu, driver.cuMemsetD8Async(address, 0, bytes, gpu->stream), "a memset");
}

bool gpu_upload(struct gpu *gpu, CUdeviceptr to, const void *from, uint64_t bytes)
{
    return gpu_check(gpu, driver.cuMemcpyHtoDAsync(to, from, bytes, gpu->stream), "a copy") &&
           gpu_wait(gpu, false);
}

bool gpu_download(struct gpu *gpu, void *to, CUdeviceptr from, uint64_t bytes)
{
    return gpu_check(gpu, driver.cuMemcpyDtoHAsync(to, from, bytes, gpu->stream), "a copy") &&
           gpu_wait(gpu, false);
}

bool gpu_report(struct gpu *gpu, enum helper_kernel kernel, void *args, uint64_t items, void *report,
                size_t size)
{
    return gpu_queue_clear(gpu, gpu->reports.address, size) && gpu_queue_helper(gpu, kernel, args, items) &&
           gpu_download(gpu, report, gpu->reports.address, size);
}
