/* A dataset's texture and surface objects, and the CUDA arrays behind them. */
#ifndef WORKER_GPU_TEXTURES_H
#define WORKER_GPU_TEXTURES_H

#include "worker/gpu/dataset.h"

struct texture_object {
    CUtexObject handle;
    CUarray array; /* null over plain memory */
    bool is_made;
    bool owns_array; /* objects of one size over one buffer share theirs */
};

bool textures_open(struct gpu *gpu, struct dataset *dataset);
void textures_close(struct dataset *dataset);

/* Fills the CUDA arrays from their buffers. Without `with_inputs`, those of `in` buffers are left as they
 * are. */
bool textures_queue_fill(struct gpu *gpu, const struct dataset *dataset, bool with_inputs);
/* Copies what the surfaces hold back to their buffers. */
bool textures_queue_collect(struct gpu *gpu, const struct dataset *dataset);

#endif
