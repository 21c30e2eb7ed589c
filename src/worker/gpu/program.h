/* A program is a plan whose code is loaded, and bound to a dataset. */
#ifndef WORKER_GPU_PROGRAM_H
#define WORKER_GPU_PROGRAM_H

#include "worker/gpu/dataset.h"
#include "worker/gpu/variables.h"

/* Where a symbol's buffer lives in one module. */
struct binding {
    size_t buffer;
    CUdeviceptr address;
    size_t bytes;
};

/* Lasts for the request. */
struct program {
    const struct plan *plan;
    struct dataset *dataset;
    CUfunction *functions; /* by step */
    struct binding *bindings;
    size_t binding_count;
    struct variables variables;
    bool has_new_code; /* this request loaded it, so its first launch may be slow */
};

bool program_load(struct gpu *gpu, struct dataset *dataset, const struct plan *plan, struct program *program);
/* The image's first kernel. */
bool program_load_kernel(struct gpu *gpu, const struct image *image, CUfunction *function);
/* Unloads all but the modules used most recently. */
void modules_trim(struct gpu *gpu);
void program_note_resources(struct gpu *gpu, const struct program *program);

#endif
