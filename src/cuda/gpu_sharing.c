#include "cuda/gpu_sharing.h"

#include <fcntl.h>

static const CUmemAllocationHandleType AS_DESCRIPTOR = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;

static CUmemLocation location_of(CUdevice device)
{
    return (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device};
}

bool gpu_sharing_create(struct shared_memory *memory, uint64_t bytes, CUdevice device, struct error *err)
{
    const CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                            .requestedHandleTypes = AS_DESCRIPTOR,
                                            .location = location_of(device)};
    CUmemGenericAllocationHandle handle = 0;
    size_t unit = 1;
    int descriptor = -1;
    driver.cuMemGetAllocationGranularity(&unit, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    bytes = round_up(MAX(bytes, 1), unit);
    CUresult status = driver.cuMemCreate(&handle, bytes, &properties, 0);
    if (status == CUDA_ERROR_OUT_OF_MEMORY)
        return error_set(err, ERROR_MACHINE, "out of GPU memory: a copy of the data needs %s",
                         format_bytes(bytes).text);
    if (status == CUDA_SUCCESS) {
        status = driver.cuMemExportToShareableHandle(&descriptor, handle, AS_DESCRIPTOR, 0);
        driver.cuMemRelease(handle); /* the descriptor keeps it */
    }
    if (!driver_require(status, "share GPU memory with the worker", err))
        return false;
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    *memory = (struct shared_memory){.bytes = bytes, .descriptor = descriptor, .is_on_gpu = true};
    return true;
}

bool gpu_sharing_map(struct shared_memory *memory, bool is_writable, CUdevice device, struct error *err)
{
    static const char action[] = "map shared GPU memory";
    if (!memory->is_on_gpu)
        return shared_memory_map(memory, is_writable, err);
    const CUmemAccessDesc access = {location_of(device), is_writable ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE
                                                                     : CU_MEM_ACCESS_FLAGS_PROT_READ};
    CUmemGenericAllocationHandle handle = 0;
    CUdeviceptr start = 0;
    void *descriptor = (void *)(intptr_t)memory->descriptor;
    if (!driver_require(driver.cuMemImportFromShareableHandle(&handle, descriptor, AS_DESCRIPTOR), action,
                        err))
        return false;
    bool ok = driver_require(driver.cuMemAddressReserve(&start, memory->bytes, 0, 0, 0), action, err);
    memory->address = ok ? start : 0;
    ok = ok && driver_require(driver.cuMemMap(start, memory->bytes, 0, handle, 0), action, err) &&
         driver_require(driver.cuMemSetAccess(start, memory->bytes, &access, 1), action, err);
    driver.cuMemRelease(handle); /* the mapping keeps it */
    return ok;
}

void gpu_sharing_close(struct shared_memory *memory)
{
    if (memory->is_on_gpu && memory->address) {
        driver.cuMemUnmap(memory->address, memory->bytes);
        driver.cuMemAddressFree(memory->address, memory->bytes);
        memory->address = 0;
    }
    shared_memory_close(memory);
}
