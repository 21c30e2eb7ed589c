/*
 * One GPU, in the worker. A function that takes it and returns false has set either `err`, when the
 * command cannot go on, or `result`, when the code being run is at fault.
 */
#ifndef WORKER_GPU_GPU_H
#define WORKER_GPU_GPU_H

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
    struct layout layout;
    uint64_t poison;
};

struct module_slot {
    struct key code_key;
    CUmodule module;
    uint64_t last_request;
};

/* Host memory that the GPU can reach. */
struct mailbox {
    struct gate gate;
    struct findings findings[BUFFER_SLOTS];
    struct survey survey;
    bits64 scalars[2];
};

struct gpu {
    struct target target;
    CUdevice device;
    CUcontext context;
    CUstream stream;
    CUevent started, ended;
    CUfunction helpers[KERNEL_COUNT];
    struct mailbox *mailbox;
    CUdeviceptr mailbox_address;
    struct allocation reports; /* the findings or the survey, on their way to the mailbox */
    struct allocation sweep, copy_from, copy_to;
    struct array scratch[BUFFER_SLOTS];
    struct module_slot modules[MODULE_SLOTS];
    unsigned ticket;
    bool warm_l2;
    const void *last_launched; /* a plan's code, for keeping caches warm */
    uint64_t last_timed_ns;

    /* These belong to the current request. */
    uint64_t request;
    struct arena arena;
    struct result result;
    struct error err;
    const char *stage; /* as in "n=1000", for messages; may be empty */
    bool broken;       /* the process is of no further use */
    /* Called before each wait, so that the parent can time it, and can name the stage if it never ends. */
    void (*beat)(const struct gpu *gpu, bool runs_users_code);
    uint32_t subject; /* which of a race's variants is running */
};

/* Needs driver_start, and no context. */
bool gpu_describe(int index, struct target *target, struct error *err);
bool gpu_create_context(struct gpu *gpu, int index);
bool gpu_load_helpers(struct gpu *gpu, const struct plan *helpers);

/* A sticky error counts as a crash, and any other as a failed launch. `action` is as in "the launch". */
bool gpu_check(struct gpu *gpu, CUresult status, const char *action);
/* Waits for all that is queued. */
bool gpu_wait(struct gpu *gpu, bool runs_users_code);

/* Keeps what is there if it is large enough. False, with nothing set, if memory has run out. */
bool gpu_reserve(struct gpu *gpu, struct allocation *allocation, uint64_t bytes);
void gpu_release(struct allocation *allocation);
uint64_t gpu_free_bytes(void);

/* Queues one of gputune's kernels, with threads enough for `items`. */
bool gpu_queue_helper(struct gpu *gpu, enum helper_kernel kernel, void *args, uint64_t items);
bool gpu_queue_copy(struct gpu *gpu, CUdeviceptr to, CUdeviceptr from, uint64_t bytes);

#endif
