/*
 * Buffers that kernels must find at a given address, or in pinned memory. Such buffers may lie end to end,
 * with no room for guard bands. So each is kept in an ordinary array, and copied to its home and back round a
 * launch.
 */
#ifndef WORKER_GPU_HOMES_H
#define WORKER_GPU_HOMES_H

#include "worker/gpu/dataset.h"

/* The memory for some homes that lie close together. */
struct site {
    uint64_t wanted, bytes; /* the addresses that it should cover; the first is zero for any */
    uint64_t fence_bytes;   /* after those, that are reserved and never mapped */
    uint64_t spare_bytes;   /* at their start, that only hold a guard band and can be done without */
    CUdeviceptr start;      /* where it is; zero if it has no memory */
    enum { SITE_MAPPED, SITE_MOVED, SITE_PINNED } kind;
};

/* False if it cannot be had at the wanted address. */
bool site_map(const struct gpu *gpu, struct site *site);
void site_free(const struct site *site);

/* False, with nothing set, if memory has run out. */
bool homes_open(struct gpu *gpu, struct dataset *dataset, struct texts *warnings);
void homes_close(struct dataset *dataset);

/* These copy one buffer, if it has a home. */
bool home_queue_enter(struct gpu *gpu, const struct dataset *dataset, size_t index);
bool home_queue_leave(struct gpu *gpu, const struct dataset *dataset, size_t index);

/* In data on its way to the GPU, changes each word that points into a buffer that is not at its address. */
void homes_relocate(const struct dataset *dataset, char *data, uint64_t bytes);

#endif
