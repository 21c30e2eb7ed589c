#include "worker/gpu/gpu.h"

#include "base/file.h"

#include <stdio.h>

enum { HELPER_BLOCKS_PER_SM = 8 };

static const struct {
    CUdevice_attribute attribute;
    size_t offset;
} attributes[] = {
    {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, offsetof(struct target, sms)},
    {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, offsetof(struct target, max_threads)},
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, offsetof(struct target, max_shared)},
    {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, offsetof(struct target, l2_bytes)},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, offsetof(struct target, max_block[0])},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, offsetof(struct target, max_block[1])},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, offsetof(struct target, max_block[2])},
    {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, offsetof(struct target, max_grid[0])},
    {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, offsetof(struct target, max_grid[1])},
    {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, offsetof(struct target, max_grid[2])},
    {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, offsetof(struct target, max_registers)},
    {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, offsetof(struct target, max_sm_threads)},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, offsetof(struct target, max_sm_blocks)},
    {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, offsetof(struct target, max_sm_registers)},
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, offsetof(struct target, max_sm_shared)},
    {CU_DEVICE_ATTRIBUTE_ECC_ENABLED, offsetof(struct target, ecc)},
    {CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, offsetof(struct target, watchdog)},
    {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, offsetof(struct target, clock_khz)},
    {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, offsetof(struct target, memory_clock_khz)},
    {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, offsetof(struct target, bus_bits)},
};

static int64_t attribute_of(CUdevice device, CUdevice_attribute attribute)
{
    int value = 0;
    driver.cuDeviceGetAttribute(&value, attribute, device);
    return value;
}

static void write_uuid(CUdevice device, struct target *target)
{
    CUuuid uuid = {{0}};
    struct buf text = {0};
    driver.cuDeviceGetUuid(&uuid, device);
    buf_puts(&text, "GPU");
    for (int i = 0; i < 16; i++) {
        bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        buf_printf(&text, "%s%02x", starts_group ? "-" : "", (unsigned char)uuid.bytes[i]);
    }
    text_copy(target->uuid, sizeof target->uuid, text.data);
    buf_free(&text);
}

bool gpu_describe(int index, struct target *target, struct error *err)
{
    int count = 0, version = 0;
    size_t memory = 0;
    CUdevice device = 0;
    driver.cuDeviceGetCount(&count);
    if (index >= count || driver.cuDeviceGet(&device, index) != CUDA_SUCCESS) {
        error_write(err, ERROR_MACHINE, "no device %d: there %s %d GPU%s, numbered from 0", index,
                    count == 1 ? "is" : "are", count, plural((uint64_t)count));
        return error_hint(err, "gputune devices lists them");
    }
    driver.cuDriverGetVersion(&version);
    driver.cuDeviceTotalMem(&memory, device);
    *target = (struct target){
        .cuda_version = version,
        .memory_bytes = (int64_t)memory,
        .through_windows = file_exists("/dev/dxg"),
        .arch = 10 * attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
    };
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        *(int64_t *)((char *)target + attributes[i].offset) = attribute_of(device, attributes[i].attribute);
    driver.cuDeviceGetName(target->name, sizeof target->name - 1, device);
    write_uuid(device, target);
    struct arena arena = {0};
    text_copy(target->driver, sizeof target->driver, driver_release(&arena));
    arena_free(&arena);
    return true;
}

static bool require(struct gpu *gpu, CUresult status, const char *action)
{
    return status == CUDA_SUCCESS || error_set(&gpu->err, ERROR_MACHINE, "cannot %s on %s: %s", action,
                                               gpu->target.name, driver_explain(&gpu->arena, status));
}

bool gpu_create_context(struct gpu *gpu, int index)
{
    static const char action[] = "create a context";

    gpu->reports.bytes = sizeof gpu->mailbox->findings;
    return require(gpu, driver.cuDeviceGet(&gpu->device, index), action) &&
           require(gpu, driver.cuDevicePrimaryCtxRetain(&gpu->context, gpu->device), action) &&
           require(gpu, driver.cuCtxSetCurrent(gpu->context), action) &&
           require(gpu, driver.cuStreamCreate(&gpu->stream, CU_STREAM_DEFAULT), action) &&
           require(gpu, driver.cuEventCreate(&gpu->started, CU_EVENT_DEFAULT), action) &&
           require(gpu, driver.cuEventCreate(&gpu->ended, CU_EVENT_DEFAULT), action) &&
           require(gpu, driver.cuMemAlloc(&gpu->reports.address, gpu->reports.bytes), action) &&
           require(
               gpu,
               driver.cuMemHostAlloc((void **)&gpu->mailbox, sizeof *gpu->mailbox, CU_MEMHOSTALLOC_DEVICEMAP),
               action) &&
           require(gpu, driver.cuMemHostGetDevicePointer(&gpu->mailbox_address, gpu->mailbox, 0), action);
}

bool gpu_load_helpers(struct gpu *gpu, const struct plan *helpers)
{
    static const char action[] = "load compiled code";
    CUmodule module = NULL;
    gpu->mailbox->gate = (struct gate){0};
    bool ok = true;
    for (size_t i = 0; ok && i < KERNEL_COUNT; i++)
        ok =
            require(gpu, driver.cuModuleLoadData(&module, helpers->images[i]->code), action) &&
            require(gpu,
                    driver.cuModuleGetFunction(&gpu->helpers[i], module, helpers->images[i]->kernels->symbol),
                    action);
    return ok && require(gpu,
                         driver.cuFuncSetAttribute(gpu->helpers[KERNEL_POISON_SHARED],
                                                   CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                   (int)gpu->target.max_shared),
                         action);
}

bool gpu_check(struct gpu *gpu, CUresult status, const char *action)
{
    if (status == CUDA_SUCCESS)
        return true;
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
