/* The __device__ variables that a space file does not list. They would carry state from one launch to the
 * next. */
#ifndef WORKER_GPU_VARIABLES_H
#define WORKER_GPU_VARIABLES_H

#include "worker/gpu/gpu.h"

struct variables {
    struct variable *items;
    size_t count;
};

/* Copies their values, just after the slot's module is loaded. */
bool variables_keep(struct gpu *gpu, struct module_slot *slot, const struct image *image);
void variables_release(struct module_slot *slot);

bool variables_queue_reset(struct gpu *gpu, struct variables variables);
/* Adds the names, as in the source, of those that no longer have their first values. */
bool variables_find_changed(struct gpu *gpu, struct variables variables, struct texts *names);

#endif
