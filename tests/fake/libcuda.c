/*
 * A stand-in for the CUDA driver, loaded through the real loader. It runs a few known kernels on the
 * CPU and invents their times, so it tests control flow and proves nothing about a GPU.
 *
 * STANDIN_DEVICES, _NAME, _ARCH, _CUDA_VERSION, _MEMORY and _BYTES_PER_US describe the machine, and _NAME_1
 * and _ARCH_1 the second GPU if it differs. STANDIN_LOG names a file that gets a line for each scripted
 * launch, STANDIN_SLEEP_US slows each down in real time, STANDIN_REAL_TIME makes each last as long as it
 * claims, and STANDIN_COLD_LAUNCHES makes the first few report half as much time again. From launch
 * STANDIN_BUSY_FROM until STANDIN_BUSY_UNTIL they report three times as much, and with STANDIN_SLICED the
 * gate sees that. With STANDIN_ADDRESSES_TAKEN, no address can be reserved. With STANDIN_RECORDING, every
 * stream is being captured. With STANDIN_REFUSES_GRAPHS, none can be instantiated.
 */
#include "standin_graphs.h"
#include "standin_hook.h"

#include <cuda.h>
#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>

#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end);
#undef cuDeviceGetUuid
CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device); /* NOLINT(readability-redundant-declaration) */

enum { HEADER_BYTES = 256, VARIABLE_LIMIT = 8, ALLOCATION_LIMIT = 32 };

struct CUfunc_st {
    const struct kernel_row *row;
    struct CUmod_st *module;
    struct CUfunc_st *next;
    char name[256];
};

struct CUmod_st {
    char *image;
    struct CUfunc_st *functions;
    struct variable {
        const char *name;
        void *memory;
    } variables[VARIABLE_LIMIT];
};

struct CUevent_st {
    double time_us;
};

static size_t allocated;
static CUdeviceptr first_allocations[ALLOCATION_LIMIT];
static size_t allocation_count;

const struct standin_hooks *standin_hooks;

static CUresult status(void)
{
    return machine.faulted ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

static long first_visible(void)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    return visible ? strtol(visible, NULL, 10) : 0;
}

CUresult cuDeviceGetCount(int *count)
{
    *count =
        getenv("CUDA_VISIBLE_DEVICES") ? first_visible() < setting("DEVICES", 1) : (int)setting("DEVICES", 1);
    return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags)
{
    (void)flags;
    int count = 0;
    cuDeviceGetCount(&count);
    void *injected =
        getenv("CUDA_INJECTION64_PATH") ? dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW) : NULL;
    if (injected)
        ((int (*)(void))dlsym(injected, "InitializeInjection"))();
    return count ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *version)
{
    *version = (int)setting("CUDA_VERSION", 13000);
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **name)
{
    if (error == CUDA_ERROR_ILLEGAL_ADDRESS)
        *name = "CUDA_ERROR_ILLEGAL_ADDRESS";
    else if (error == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES)
        *name = "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES";
    else
        *name = "CUDA_ERROR_UNKNOWN";
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **text)
{
    (void)error;
    *text = "the stand-in refuses";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device)
{
    const char *given =
        device == 1 && getenv("STANDIN_NAME_1") ? getenv("STANDIN_NAME_1") : getenv("STANDIN_NAME");
    snprintf(name, (size_t)length, "%s", given ? given : "Stand-in GPU");
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device)
{
    *uuid = (CUuuid){.bytes[15] = (char)(first_visible() + device)};
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    int arch = (int)setting(device == 1 && getenv("STANDIN_ARCH_1") ? "ARCH_1" : "ARCH", 90);
    const int values[CU_DEVICE_ATTRIBUTE_MAX] = {
        [CU_DEVICE_ATTRIBUTE_CLOCK_RATE] = 1000000,

        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = arch / 10,
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR] = arch % 10,
        [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = 4,
        [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = 1024,
        [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] = 227 << 10,
        [CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE] = 1 << 16,
        [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X] = 1024,
        [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y] = 1024,
        [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z] = 64,
        [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X] = 0x7FFFFFFF,
        [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y] = 65535,
        [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z] = 65535,
        [CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK] = 65536,
        [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR] = 2048,
    };
    *value = values[attribute];
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device)
{
    (void)device;
    *bytes = (size_t)setting("MEMORY", 2L << 30);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    machine.device = device;
    *context = NULL;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    (void)context;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    *device = machine.device;
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    (void)flags;
    *stream = NULL;
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream)
{
    (void)stream;
    if (machine.hung)
        sleep(30);
    if (standin_hooks)
        standin_hooks->call("cuStreamSynchronize", &stream, (int)status());
    return status();
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    (void)flags;
    *event = calloc(1, sizeof **event);
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    (void)stream;
    event->time_us = machine.clock_us;
    return status();
}

/* Only a steady load asks. */
CUresult cuEventQuery(CUevent event)
{
    (void)event;
    machine.is_steady = true;
    return machine.hung ? CUDA_ERROR_NOT_READY : status();
}

/* For the stand-in NVML. */
double standin_watts(void);
double standin_watts(void)
{
    return machine.is_steady ? machine.watts : 0;
}

CUresult cuTensorMapEncodeTiled(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *address,
                                const cuuint64_t *dims, const cuuint64_t *strides, const cuuint32_t *box,
                                const cuuint32_t *element_strides, CUtensorMapInterleave interleave,
                                CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
                                CUtensorMapFloatOOBfill fill)
{
    const struct standin_map described = {address, dims[0],       dims[rank - 1], rank > 1 ? strides[0] : 0,
                                          box[0],  box[rank - 1], type,           rank,
                                          swizzle, promotion};
    if ((size_t)map % 64 || (size_t)address % 16 || element_strides[0] != 1)
        return CUDA_ERROR_INVALID_VALUE;
    memcpy(memset(map, 0, sizeof *map), &described, sizeof described);
    const uint64_t arguments[] = {(uint64_t)map,
                                  type | (uint64_t)rank << 32,
                                  (uint64_t)address,
                                  (uint64_t)dims,
                                  (uint64_t)strides,
                                  (uint64_t)box,
                                  (uint64_t)element_strides,
                                  interleave | (uint64_t)swizzle << 32,
                                  promotion | (uint64_t)fill << 32};
    if (standin_hooks)
        standin_hooks->call("cuTensorMapEncodeTiled", arguments, 0);
    return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end)
{
    *milliseconds = (float)((end->time_us - start->time_us) / 1000);
    return status();
}

CUresult cuMemGetInfo(size_t *available, size_t *total)
{
    cuDeviceTotalMem(total, 0);
    *available = *total - allocated;
    return status();
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes)
{
    size_t arguments[] = {(size_t)address, bytes};
    if (standin_hooks)
        standin_hooks->before("cuMemAlloc_v2", arguments);
    bytes = arguments[1];
    size_t available = 0, total = 0;
    cuMemGetInfo(&available, &total);
    char *memory =
        bytes <= available ? aligned_alloc(HEADER_BYTES, (bytes / HEADER_BYTES + 2) * HEADER_BYTES) : NULL;
    if (!memory)
        return CUDA_ERROR_OUT_OF_MEMORY;
    memcpy(memory, &bytes, sizeof bytes);
    allocated += bytes;
    *address = (CUdeviceptr)(memory + HEADER_BYTES);
    if (allocation_count < ALLOCATION_LIMIT)
        first_allocations[allocation_count++] = *address;
    if (standin_hooks)
        standin_hooks->call("cuMemAlloc_v2", arguments, 0);
    return status(); /* NOLINT(clang-analyzer-unix.Malloc): the address holds it */
}

CUresult cuMemFree(CUdeviceptr address)
{
    size_t *header = (size_t *)(address - HEADER_BYTES);
    allocated -= *header;
    free(header);
    return status();
}

CUresult cuMemHostAlloc(void **memory, size_t bytes, unsigned flags)
{
    (void)flags;
    *memory = calloc(1, bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *memory)
{
    free(memory);
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *address, void *memory, unsigned flags)
{
    (void)flags;
    *address = (CUdeviceptr)memory;
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    (void)stream;
    if (recorded) {
        record_node((struct graph_node){.to = to, .from = from, .bytes = bytes});
        return CUDA_SUCCESS;
    }
    memcpy((void *)to, (const void *)from, bytes);
    machine.clock_us += 2 + (double)bytes / (double)setting("BYTES_PER_US", 1000000);
    return status();
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream)
{
    return cuMemcpyDtoDAsync(to, (CUdeviceptr)from, bytes, stream);
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes)
{
    return cuMemcpyHtoDAsync(to, from, bytes, NULL);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    CUresult result = cuMemcpyDtoDAsync((CUdeviceptr)to, from, bytes, stream);
    if (standin_hooks)
        standin_hooks->call("cuMemcpyDtoHAsync_v2", (const size_t[]){(size_t)to, from, bytes, (size_t)stream},
                            (int)result);
    return result;
}

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, size_t count, CUstream stream)
{
    (void)stream;
    if (recorded) {
        record_node((struct graph_node){.to = address, .bytes = count, .value = value});
        return CUDA_SUCCESS;
    }
    memset((void *)address, value, count);
    machine.clock_us += 2;
    return status();
}

CUresult cuMemsetD32Async(CUdeviceptr address, unsigned value, size_t count, CUstream stream)
{
    (void)stream;
    for (size_t i = 0; i < count; i++)
        ((unsigned *)address)[i] = value;
    machine.clock_us += 2;
    return status();
}

static size_t image_size(const char *image)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;
    if (image[0] != ELFMAG0)
        return strlen(image);
    size_t sections_end = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr),
           segments_end = header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr);
    return sections_end > segments_end ? sections_end : segments_end;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    const void *given = image;
    if (setting("CUDA_VERSION", 13000) < 12000)
        return CUDA_ERROR_INVALID_IMAGE;
    if (*(const unsigned char *)image == 0x50) /* a fat binary, whose cubin comes first */
        image = memmem(image, 1024, ELFMAG, SELFMAG);
    if (setting("REFUSES_CUBINS", 0) && *(const char *)image == ELFMAG0)
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    const uint64_t arguments[] = {(uint64_t)module, (uint64_t)given};
    if (standin_hooks)
        standin_hooks->before("cuModuleLoadData", (void *)arguments);
    *module = calloc(1, sizeof **module);
    (*module)->image = memcpy(calloc(1, image_size(image) + 1), image, image_size(image));
    if (standin_hooks)
        standin_hooks->module(image, image_size(image));
    if (standin_hooks)
        standin_hooks->call("cuModuleLoadData", arguments, 0);
    return status();
}

CUresult cuModuleUnload(CUmodule module)
{
    for (CUfunction function = module->functions, next = NULL; function; function = next) {
        next = function->next;
        free(function);
    }
    for (int i = 0; i < VARIABLE_LIMIT; i++)
        free(module->variables[i].memory);
    free(module->image);
    free(module);
    return status();
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    const struct kernel_row *row = kernel_named(name);
    if (!row)
        return CUDA_ERROR_NOT_FOUND;
    for (*function = module->functions; *function; *function = (*function)->next)
        if ((*function)->row == row)
            return status();
    *function = malloc(sizeof **function);
    **function = (struct CUfunc_st){row, module, module->functions, ""};
    snprintf((*function)->name, sizeof(*function)->name, "%s", name);
    module->functions = *function;
    return status();
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *bytes, CUmodule module, const char *name)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)module->image;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(module->image + header->e_shoff), *table = sections;
    while (table->sh_type != SHT_SYMTAB)
        table++;
    const Elf64_Sym *symbols = (const Elf64_Sym *)(module->image + table->sh_offset);
    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
        const char *known = module->image + sections[table->sh_link].sh_offset + symbols[i].st_name;
        struct variable *variable = module->variables;
        if (strcmp(known, name) != 0)
            continue;
        while (variable->name && variable->name != known)
            variable++;
        *bytes = symbols[i].st_size;
        if (!variable->name)
            *variable = (struct variable){known, memset(malloc(*bytes), 0x55, *bytes)};
        *address = (CUdeviceptr)variable->memory;
        return status();
    }
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
    (void)function;
    *value = attribute == CU_FUNC_ATTRIBUTE_NUM_REGS
                 ? 16
                 : -(attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
    return status();
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
{
    (void)function, (void)attribute, (void)value;
    return status();
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads,
                                                     size_t shared)
{
    (void)function, (void)shared;
    *blocks = threads < 64 ? 32 : 2048 / threads;
    return status();
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void **arguments, void **extra)
{
    if (recorded) {
        struct graph_node *node = record_node((struct graph_node){function, grid_x, .block = block_x});
        for (size_t i = 0; function->row->parameter_bytes[i]; i++)
            memcpy(node->arguments[i], arguments[i], function->row->parameter_bytes[i]);
        return CUDA_SUCCESS;
    }
    machine.refused = false;
    if (machine.faulted || machine.hung)
        return status();
    struct standin_launch launch = {
        function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared, stream, arguments, extra};
    if (standin_hooks)
        standin_hooks->launch(&launch, function->name, 0);
    function = launch.function; /* which a listener may have replaced */
    const struct call call = {arguments, (long)grid_x * block_x, function->module->variables[0].memory,
                              image_size(function->module->image)};
    double microseconds = LAUNCH_US + function->row->run(&call);
    machine.clock_us += microseconds;
    if (standin_hooks && machine.refused)
        standin_hooks->call("cuLaunchKernel", &launch, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
    else if (standin_hooks)
        standin_hooks->launch(&launch, function->name, microseconds);
    return machine.refused ? CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES : CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments, void **extra)
{
    return cuLaunchKernel(function, config->gridDimX, config->gridDimY, config->gridDimZ, config->blockDimX,
                          config->blockDimY, config->blockDimZ, config->sharedMemBytes, config->hStream,
                          arguments, extra);
}

/* The rest is what capturing a launch needs. It takes no allocation to have been freed. */

CUresult cuMemGetAddressRange(CUdeviceptr *base, size_t *bytes, CUdeviceptr address)
{
    for (size_t i = 0; i < allocation_count; i++) {
        *base = first_allocations[i];
        *bytes = *(const size_t *)(*base - HEADER_BYTES);
        if (*base <= address && address < *base + *bytes)
            return CUDA_SUCCESS;
    }
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr address)
{
    if (attribute == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
        return cuMemGetAddressRange(value, &(size_t){0}, address);
    *(unsigned *)value = attribute == CU_POINTER_ATTRIBUTE_MEMORY_TYPE ? CU_MEMORYTYPE_DEVICE : 0;
    return cuMemGetAddressRange(&(CUdeviceptr){0}, &(size_t){0}, address);
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values,
                                CUdeviceptr address)
{
    (void)count;
    return cuPointerGetAttribute(*values, *attributes, address);
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    *context = (CUcontext)&machine;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetId(CUcontext context, unsigned long long *id)
{
    *id = context != NULL;
    return CUDA_SUCCESS;
}

/* It gives only the launch. */
CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *outcome)
{
    (void)version, (void)flags;
    *function = strcmp(name, "cuLaunchKernel") ? NULL : (void *)cuLaunchKernel;
    if (outcome)
        *outcome = *function ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size)
{
    *offset = 0;
    *size = function->row->parameter_bytes[index];
    return *size ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t *offset, size_t *size)
{
    return cuFuncGetParamInfo((CUfunction)kernel, index, offset, size);
}

CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel)
{
    *function = (CUfunction)kernel;
    return CUDA_SUCCESS;
}

CUresult cuLibraryLoadData(CUlibrary *library, const void *code, CUjit_option *jit_options, void **jit_values,
                           unsigned jit_count, CUlibraryOption *options, void **values, unsigned count)
{
    (void)jit_options, (void)jit_values, (void)jit_count, (void)options, (void)values, (void)count;
    return cuModuleLoadData((CUmodule *)library, code);
}

CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *name)
{
    return cuModuleGetFunction((CUfunction *)kernel, (CUmodule)library, name);
}

CUresult cuFuncGetModule(CUmodule *module, CUfunction function)
{
    *module = function->module;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *recording)
{
    (void)stream;
    *recording = setting("RECORDING", 0) ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    *mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream stream)
{
    (void)stream;
    return machine.hung ? CUDA_ERROR_NOT_READY : status();
}

CUresult cuCtxGetLimit(size_t *value, CUlimit limit)
{
    *value = limit == CU_LIMIT_STACK_SIZE ? 1024 : 8 << 20;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value)
{
    (void)limit;
    return value > (size_t)setting("MEMORY", 2L << 30) ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuMemAddressReserve(CUdeviceptr *address, size_t bytes, size_t alignment, CUdeviceptr wanted,
                             unsigned long long flags)
{
    (void)alignment, (void)flags;
    void *memory = mmap(setting("ADDRESSES_TAKEN", 0) ? NULL : (void *)wanted, bytes, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *address = (CUdeviceptr)memory;
    return memory == MAP_FAILED ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

/* A handle is a file descriptor of shared memory. */
CUresult cuMemCreate(CUmemGenericAllocationHandle *memory, size_t bytes,
                     const CUmemAllocationProp *properties, unsigned long long flags)
{
    (void)properties, (void)flags;
    *memory = (CUmemGenericAllocationHandle)memfd_create("stand-in", MFD_CLOEXEC);
    return ftruncate((int)*memory, (off_t)bytes) ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle memory)
{
    return close((int)memory) ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuMemExportToShareableHandle(void *descriptor, CUmemGenericAllocationHandle memory,
                                      CUmemAllocationHandleType type, unsigned long long flags)
{
    (void)type, (void)flags;
    *(int *)descriptor = dup((int)memory);
    return CUDA_SUCCESS;
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *memory, void *descriptor,
                                        CUmemAllocationHandleType type)
{
    (void)type;
    *memory = (CUmemGenericAllocationHandle)dup((int)(intptr_t)descriptor);
    return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset, CUmemGenericAllocationHandle memory,
                  unsigned long long flags)
{
    (void)flags;
    void *mapped = mmap((void *)address, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, (int)memory,
                        (off_t)offset);
    return mapped == MAP_FAILED ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t bytes, CUmemoryPool pool, CUstream stream)
{
    (void)pool, (void)stream;
    return cuMemAlloc(address, bytes);
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream)
{
    (void)stream;
    return cuMemFree(address);
}

CUresult cuMemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *properties)
{
    (void)properties;
    *pool = (CUmemoryPool)&machine;
    return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    return cuMemcpyDtoDAsync(to, from, bytes, stream);
}

CUresult cuEventDestroy(CUevent event)
{
    free(event);
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void)
{
    return status();
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t bytes)
{
    return munmap((void *)address, bytes) ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

/* Only their names are declared, as they ignore their arguments. There are no textures, and no graph can be
 * read. */
#define ANSWERS(name, answer)                                                                                \
    CUresult standin_##name(void) __asm__(#name);                                                            \
    CUresult standin_##name(void)                                                                            \
    {                                                                                                        \
        return answer;                                                                                       \
    }
ANSWERS(cuMemGetAllocationGranularity, CUDA_SUCCESS)
ANSWERS(cuMemPoolSetAttribute, CUDA_SUCCESS)
ANSWERS(cuCtxPushCurrent_v2, CUDA_SUCCESS)
ANSWERS(cuCtxPopCurrent_v2, CUDA_SUCCESS)
ANSWERS(cuMemsetD16Async, CUDA_ERROR_NOT_SUPPORTED)
ANSWERS(cuMemsetD2D32Async, CUDA_ERROR_NOT_SUPPORTED)
ANSWERS(cuMemUnmap, CUDA_SUCCESS)
ANSWERS(cuMemSetAccess, CUDA_SUCCESS)
ANSWERS(cuArray3DCreate_v2, CUDA_ERROR_NOT_SUPPORTED)
ANSWERS(cuArrayDestroy, CUDA_ERROR_NOT_SUPPORTED)
ANSWERS(cuMemcpy3DAsync_v2, CUDA_ERROR_NOT_SUPPORTED)
ANSWERS(cuTexObjectCreate, CUDA_ERROR_NOT_SUPPORTED)
ANSWERS(cuTexObjectDestroy, CUDA_ERROR_NOT_SUPPORTED)
ANSWERS(cuSurfObjectCreate, CUDA_ERROR_NOT_SUPPORTED)
ANSWERS(cuSurfObjectDestroy, CUDA_ERROR_NOT_SUPPORTED)
ANSWERS(cuGraphGetNodes, CUDA_ERROR_NOT_SUPPORTED)
ANSWERS(cuGraphNodeGetType, CUDA_ERROR_NOT_SUPPORTED)
ANSWERS(cuGraphKernelNodeGetParams_v2, CUDA_ERROR_NOT_SUPPORTED)
ANSWERS(cuGraphKernelNodeGetAttribute, CUDA_ERROR_NOT_SUPPORTED)
ANSWERS(cuGraphNodeGetDependencies_v2, CUDA_ERROR_NOT_SUPPORTED)
ANSWERS(cuGraphCreate, CUDA_ERROR_NOT_SUPPORTED)
ANSWERS(cuGraphNodeGetEnabled, CUDA_ERROR_NOT_SUPPORTED)
ANSWERS(cuGraphNodeSetEnabled, CUDA_ERROR_NOT_SUPPORTED)
ANSWERS(cuGraphHostNodeGetParams, CUDA_ERROR_NOT_SUPPORTED)
ANSWERS(cuGraphExecHostNodeSetParams, CUDA_ERROR_NOT_SUPPORTED)
ANSWERS(cuFuncGetName, CUDA_ERROR_NOT_SUPPORTED)
ANSWERS(cuKernelGetName, CUDA_ERROR_NOT_SUPPORTED)
ANSWERS(cuArray3DGetDescriptor_v2, CUDA_ERROR_NOT_SUPPORTED)
ANSWERS(cuStreamGetCtx, CUDA_ERROR_NOT_SUPPORTED)
ANSWERS(cuGraphKernelNodeSetParams_v2, CUDA_ERROR_NOT_SUPPORTED)
ANSWERS(cuGraphExecKernelNodeSetParams_v2, CUDA_ERROR_NOT_SUPPORTED)
ANSWERS(cuGraphClone, CUDA_ERROR_NOT_SUPPORTED)
ANSWERS(cuGraphNodeFindInClone, CUDA_ERROR_NOT_SUPPORTED)
