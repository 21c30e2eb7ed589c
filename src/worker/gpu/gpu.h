/*
 * One GPU, in the worker. A function that takes it and returns false has set either `err`, when the
 * command cannot go on, or `result`, when the code being run is at fault.
 */
#ifndef WORKER_GPU_GPU_H
#define WORKER_GPU_GPU_H

#include "base/shared_memory.h"
#include "core/mode.h"
#include "core/workload.h"
#include "cuda/driver.h"
#include "worker/gpu/kernels.h"
#include "worker/helpers.h"

enum { MODULE_SLOTS = 512, BUFFER_SLOTS = 256 };

struct allocation {
    CUdeviceptr address;
    uint64_t bytes;
};

/* A buffer as kernels see it. */
struct array {
    struct allocation memory, table; /* the table holds the planes' addresses */
    CUdeviceptr base;                /* where its layout starts, which `align` moves */
    struct layout layout;
    uint64_t poison;
    /* Where kernels find a buffer that has an address or is pinned; or zero. So much of each guard band fits
     * beside it. */
    CUdeviceptr home;
    uint64_t room_before, room_after;
};

static inline CUdeviceptr array_plane(const struct array *array, uint64_t plane)
{
    return array->base + GUARD_BYTES + plane * array->layout.stride;
}

/* Of its first plane, as kernels are given it. */
static inline CUdeviceptr array_address(const struct array *array)
{
    return array->home ? array->home : array_plane(array, 0);
}

/* A __device__ variable that a kernel may change. */
struct variable {
    const char *name;             /* as it is linked */
    CUdeviceptr address, initial; /* the second holds a copy of what it was loaded with */
    size_t bytes;
};

struct module_slot {
    struct key code_key;
    CUmodule module;
    uint64_t first_request, last_request;
    struct variable *variables;
    size_t variable_count;
    struct allocation initial_values;
    struct arena arena;
};

/* Host memory that the GPU can reach. */
struct mailbox {
    struct gate gate;
    struct findings findings[BUFFER_SLOTS];
};

struct gpu {
    struct target target;
    CUdevice device;
    CUcontext context;
    CUstream stream;
    CUevent started, ended;
    CUmodule helper_modules[KERNEL_COUNT];
    CUfunction helpers[KERNEL_COUNT];
    struct mailbox *mailbox;
    CUdeviceptr mailbox_address;
    struct allocation reports; /* what a kernel of ours has found, on its way to the mailbox */
    struct allocation sweep, copy_from, copy_to;
    struct allocation tensor_maps; /* those that are passed by pointer */
    struct shared_memory live_data, reference_data;
    struct array scratch[BUFFER_SLOTS];
    struct module_slot modules[MODULE_SLOTS];
    unsigned ticket;
    bool warm_l2;
    enum timing timing;
    bool is_paced;             /* samples are followed by pauses, which keep the GPU under its power cap */
    bool is_recording;         /* the stream's work goes into a graph */
    bool has_set_carveout;     /* a function keeps it, so from then on every launch sets its own */
    const void *last_launched; /* a plan's code, for keeping caches warm */
    uint64_t last_timed_ns;
    uint64_t last_strained_ns; /* when it was last under steady load, or seen at its power cap */

    /* These belong to the current request. */
    uint64_t request;
    struct arena arena;
    struct result result;
    struct error err;
    const char *stage;    /* as in "at n=1000", for messages; may be empty */
    uint64_t patience_ns; /* a limit for one launch, besides the user's; zero for none */
    bool gate_gave_up;    /* at every try for some sample */
    bool broken;          /* the process is of no further use */
    /* Called before each wait, so that the parent can time it, and can name the stage if it never ends. */
    void (*beat)(const struct gpu *gpu, bool runs_users_code);
    /* Waits while the parent runs the reference function at this size. */
    bool (*call_reference)(struct gpu *gpu, size_t size);
    uint32_t subject; /* which of a race's variants is running */
};

bool gpu_create_context(struct gpu *gpu, int index);
/* In place of that, in a library's caller, which has its own context and stream. The second releases what
 * timing took. */
bool gpu_acquire(struct gpu *gpu);
void gpu_give_back(struct gpu *gpu);
bool gpu_load_helpers(struct gpu *gpu, const struct plan *helpers);

/* A sticky error counts as a crash, and any other as a failed launch. `action` is as in "the launch". */
bool gpu_check(struct gpu *gpu, CUresult status, const char *action);
/* Gives the graph that the stream has been recording, if it still is. */
CUresult gpu_stop_recording(struct gpu *gpu, CUgraph *graph);
/* Waits for all that is queued. */
bool gpu_wait(struct gpu *gpu, bool runs_users_code);

/* Keeps what is there if it is large enough. False, with nothing set, if memory has run out. */
bool gpu_reserve(struct gpu *gpu, struct allocation *allocation, uint64_t bytes);
void gpu_release(struct allocation *allocation);
uint64_t gpu_free_bytes(void);

/* Queues one of gputune's kernels, with threads enough for `items`. */
bool gpu_queue_helper(struct gpu *gpu, enum helper_kernel kernel, void *args, uint64_t items);
/* Runs a kernel of ours that leaves a report at `gpu->reports`, and waits for it. */
bool gpu_report(struct gpu *gpu, enum helper_kernel kernel, void *args, uint64_t items, void *report,
                size_t size);
/* Fills the shared memory of every SM with this word. */
bool gpu_queue_poison_shared(struct gpu *gpu, unsigned poison);
bool gpu_queue_clear(struct gpu *gpu, CUdeviceptr address, uint64_t bytes);
/* These two wait. */
bool gpu_upload(struct gpu *gpu, CUdeviceptr to, const void *from, uint64_t bytes);
bool gpu_download(struct gpu *gpu, void *to, CUdeviceptr from, uint64_t bytes);
bool gpu_queue_copy(struct gpu *gpu, CUdeviceptr to, CUdeviceptr from, uint64_t bytes);

#endif
