#include "api/current.h"

#include "api/interface.h"
#include "cuda/device.h"
#include "cuda/driver.h"

#include <pthread.h>
#include <stdatomic.h>

enum { DEVICE_LIMIT = 64 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_started;
static struct device {
    CUcontext primary;
    CUmemoryPool pool;
    struct target target;
} devices[DEVICE_LIMIT];

static bool start(struct error *err)
{
    if (is_started)
        return true;
    pthread_mutex_lock(&lock);
    const bool ok = is_started || driver_start(err);
    is_started = ok;
    pthread_mutex_unlock(&lock);
    return ok;
}

static bool check_device(int device, struct error *err)
{
    return (device >= 0 && device < DEVICE_LIMIT) ||
           error_set(err, ERROR_MACHINE, "GPU %d is past the limit of %d", device, DEVICE_LIMIT);
}

static bool push_primary(int device, struct error *err)
{
    if (!check_device(device, err))
        return false;
    CUcontext *primary = &devices[device].primary;
    pthread_mutex_lock(&lock);
    CUresult status = *primary ? CUDA_SUCCESS : driver.cuDevicePrimaryCtxRetain(primary, device);
    pthread_mutex_unlock(&lock);
    return driver_require(status ? status : driver.cuCtxPushCurrent(*primary), "use the arrays' GPU", err);
}

/* Each call into the driver shows in a launch's cost, so a thread remembers its last context's GPU. */
static CUresult identify(struct current *current)
{
    static _Thread_local struct current last = {.device = NONE};
    CUresult status = driver.cuCtxGetId(NULL, &current->context_id);
    if (status == CUDA_SUCCESS && (last.device == NONE || last.context_id != current->context_id)) {
        last = (struct current){current->context_id, .device = NONE};
        status = driver.cuCtxGetDevice(&last.device);
    }
    current->device = last.device;
    return status;
}

bool current_enter(struct current *current, int device, struct error *err)
{
    *current = (struct current){0};
    if (!start(err))
        return false;
    CUresult status = identify(current);
    if (device == NONE && status == CUDA_ERROR_INVALID_CONTEXT) {
        error_write(err, ERROR_INPUT, "this thread has no current CUDA context");
        return error_hint(err, "call cudaSetDevice or cuCtxSetCurrent first");
    }
    if (device != NONE && (status != CUDA_SUCCESS || current->device != device)) {
        if (!push_primary(device, err))
            return false;
        current->is_pushed = true;
        status = identify(current);
    }
    if (driver_require(status, "use the current context", err) && check_device(current->device, err))
        return true;
    current_leave(current);
    return false;
}

void current_leave(const struct current *current)
{
    if (current->is_pushed)
        driver.cuCtxPopCurrent(&(CUcontext){0});
}

bool current_find_device(uint64_t address, int *device, struct error *err)
{
    return start(err) && (driver.cuPointerGetAttribute(device, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                                       address) == CUDA_SUCCESS ||
                          error_set(err, ERROR_INPUT, "its address is none that CUDA has allocated"));
}

bool current_wait_for(int device, void *stream, struct error *err)
{
    struct current current;
    if (!current_enter(&current, device, err))
        return false;
    const bool ok = current_is_recording(stream) ||
                    driver_require(driver.cuStreamSynchronize(stream), "wait for a stream", err);
    current_leave(&current);
    return ok;
}

bool current_is_recording(void *stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return driver.cuStreamIsCapturing(stream, &status) == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT ||
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}

const struct target *current_target(const struct current *current, struct error *err)
{
    struct target *target = &devices[current->device].target;
    pthread_mutex_lock(&lock);
    const bool ok = target->arch || device_describe(current->device, target, err);
    pthread_mutex_unlock(&lock);
    return ok ? target : NULL;
}

void *current_pool(const struct current *current, struct error *err)
{
    const CUmemPoolProps properties = {
        .allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = current->device}};
    CUmemoryPool *pool = &devices[current->device].pool;
    CUresult status = CUDA_SUCCESS;
    pthread_mutex_lock(&lock);
    if (!*pool) {
        status = driver.cuMemPoolCreate(pool, &properties);
        if (status == CUDA_SUCCESS)
            driver.cuMemPoolSetAttribute(*pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(cuuint64_t){UINT64_MAX});
    }
    pthread_mutex_unlock(&lock);
    return driver_require(status, "make a pool for scratch", err) ? *pool : NULL;
}
