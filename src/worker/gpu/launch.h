/* Loads a plan's code, and queues its steps. */
#ifndef WORKER_GPU_LAUNCH_H
#define WORKER_GPU_LAUNCH_H

#include "worker/gpu/dataset.h"

/* Where a symbol's buffer lives in one module. */
struct binding {
    size_t buffer;
    CUdeviceptr address;
    size_t bytes;
};

/* Lasts for the request. */
struct program {
    const struct plan *plan;
    const struct dataset *dataset;
    CUfunction *functions; /* by step */
    struct binding *bindings;
    size_t binding_count;
};

bool program_load(struct gpu *gpu, const struct dataset *dataset, const struct plan *plan,
                  struct program *program);
/* Unloads all but the modules used most lately. */
void modules_trim(struct gpu *gpu);
void program_note_resources(struct gpu *gpu, const struct program *program);

/* Fits the scratch buffers, restores the data and sets the symbols. */
bool program_queue_start(struct gpu *gpu, const struct program *program, enum restoring restoring);
bool program_queue_symbols(struct gpu *gpu, const struct program *program);
bool program_queue_steps(struct gpu *gpu, const struct program *program);
/* Copies the symbols back to their buffers, where they can be compared. */
bool program_queue_collect(struct gpu *gpu, const struct program *program);

#endif
