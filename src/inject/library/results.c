#include "inject/library/results.h"

#include "base/file.h"
#include "base/key.h"
#include "base/text.h"
#include "cuda/inspector.h"
#include "inject/library/calls.h"
#include "inject/library/guards.h"
#include "inject/library/launches.h"
#include "inject/library/log.h"
#include "inject/protocol.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct arena arena;
static struct map known_data, known_failures;
static const char *data_path;
static uint64_t saved_bytes;

void results_start(void)
{
    const char *known = getenv(INJECTION_KNOWN_COPIES);
    struct mapping keys = {0};
    if (known && file_map(known, &keys, &(struct error){0}))
        for (size_t i = 0; i < keys.size / sizeof(struct key); i++)
            map_add(&known_data, ((const struct key *)keys.bytes)[i]);
    file_unmap(&keys);
    data_path = arena_printf(&arena, "%s/%d.copies", getenv(INJECTION_FOLDER), (int)getpid());
    log_record("copies=%s", data_path);
}

void results_hear_status(const struct cupti_call *call)
{
    /* These return something other than a status. */
    if (!call->is_leaving || strstr(call->function, "GetError") || strstr(call->function, "ChannelDesc"))
        return;
    if (!call->status || !*call->status || *call->status == CUDA_ERROR_NOT_READY)
        return;
    const char *name = NULL;
    if (!text_starts(call->function, "cuda")) /* the runtime has numbers of its own */
        inspector.error_name((CUresult)*call->status, &name);
    pthread_mutex_lock(&lock);
    if (map_add(&known_failures,
                key_join(key_of_text(call->function), key_of_number((uint64_t)*call->status))))
        log_record("failed=%.*s failed with %s %d", (int)strcspn(call->function, "_"), call->function,
                   name ? arena_printf(&arena, "%s, error", name) : "CUDA error", *call->status);
    pthread_mutex_unlock(&lock);
}

static bool append(const void *data, size_t bytes)
{
    FILE *file = saved_bytes + bytes <= SAVED_COPIES_LIMIT ? fopen(data_path, "abe") : NULL;
    if (!file)
        return false;
    bool is_written = fwrite(data, 1, bytes, file) == bytes;
    if (fclose(file) == 0 && is_written)
        return true;
    saved_bytes = SAVED_COPIES_LIMIT; /* later offsets would be wrong */
    return false;
}

/* Each content is saved once. The record has its offset plus one, or zero. */
static void save(const void *data, size_t bytes)
{
    const struct key key = key_of(data, bytes);
    pthread_mutex_lock(&lock);
    bool is_saved = map_add(&known_data, key) && append(data, bytes);
    log_record("copy=%" PRIu64 " %" PRIu64 " %zu %" PRIu64, key.low, key.high, bytes,
               is_saved ? saved_bytes + 1 : 0);
    saved_bytes += is_saved ? bytes : 0;
    pthread_mutex_unlock(&lock);
    guards_look_now_and_then();
}

static bool is_on_device(CUdeviceptr address)
{
    unsigned type = 0;
    return !inspector.pointer_attribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) &&
           type == CU_MEMORYTYPE_DEVICE;
}

/* Waits for an asynchronous copy. False if it is only being recorded for a graph. */
static bool has_arrived(const struct cupti_call *call, size_t stream_word)
{
    if (!strstr(call->function, "Async"))
        return true;
    CUstream stream = launch_stream(call, (CUstream)call_word(call, stream_word));
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    inspector.exchange_recording_mode(&mode);
    bool arrived = launch_runs_now(stream) && inspector.wait(stream) == CUDA_SUCCESS;
    inspector.exchange_recording_mode(&mode);
    return arrived;
}

void results_hear_copy(const struct cupti_call *call)
{
    const uint64_t to = call_word(call, 0), from = call_word(call, 1);
    const size_t size_word = strstr(call->function, "AtoH") ? 3 : 2;
    bool is_to_host = strstr(call->function, "toH") || (is_on_device(from) && !is_on_device(to));
    if (is_to_host && call_word(call, size_word) && has_arrived(call, size_word + 1))
        save((const void *)to, call_word(call, size_word));
}

static bool is_host_side(CUmemorytype type, CUdeviceptr address)
{
    return type == CU_MEMORYTYPE_HOST || (type == CU_MEMORYTYPE_UNIFIED && !is_on_device(address));
}

/* The rows are saved end to end, without the padding between them. */
static void save_box(const struct cupti_call *call, const CUDA_MEMCPY3D *box)
{
    if (!is_host_side(box->dstMemoryType, box->dstDevice) ||
        is_host_side(box->srcMemoryType, box->srcDevice) || !has_arrived(call, 1))
        return;
    const char *start =
        box->dstMemoryType == CU_MEMORYTYPE_HOST ? box->dstHost : (const char *)box->dstDevice;
    const size_t pitch = box->dstPitch ? box->dstPitch : box->WidthInBytes;
    const size_t height = box->dstHeight ? box->dstHeight : box->Height;
    struct buf rows = {0};
    for (size_t z = box->dstZ; z < box->dstZ + box->Depth; z++)
        for (size_t y = box->dstY; y < box->dstY + box->Height; y++)
            buf_add(&rows, start + (z * height + y) * pitch + box->dstXInBytes, box->WidthInBytes);
    if (rows.size)
        save(rows.data, rows.size);
    buf_free(&rows);
}

void results_hear_copy_2d(const struct cupti_call *call)
{
    const CUDA_MEMCPY2D *plane = (const CUDA_MEMCPY2D *)call_word(call, 0);
    save_box(call, &(CUDA_MEMCPY3D){.srcMemoryType = plane->srcMemoryType,
                                    .srcDevice = plane->srcDevice,
                                    .dstXInBytes = plane->dstXInBytes,
                                    .dstY = plane->dstY,
                                    .dstMemoryType = plane->dstMemoryType,
                                    .dstHost = plane->dstHost,
                                    .dstDevice = plane->dstDevice,
                                    .dstPitch = plane->dstPitch,
                                    .WidthInBytes = plane->WidthInBytes,
                                    .Height = plane->Height,
                                    .Depth = 1});
}

void results_hear_copy_3d(const struct cupti_call *call)
{
    save_box(call, (const CUDA_MEMCPY3D *)call_word(call, 0));
}

void results_hear_allocation(const struct cupti_call *call)
{
    bool is_pitched = strstr(call->function, "Pitch") != NULL;
    log_record("allocated=%" PRIu64,
               is_pitched ? call_word(call, 2) * call_word(call, 3) : call_word(call, 1));
}
