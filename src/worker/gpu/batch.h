/*
 * A batch is many launches of one subject in a CUDA graph, so that they run back to back with no help from
 * the host, and share the timer's floor.
 *
 * Each launch starts from the data that the last one left. That cannot be allowed where a kernel changes
 * integers or variables, since a counter that runs on may take it out of bounds. So the graph then restores
 * the data before each launch, and the time of a graph that only restores is subtracted.
 */
#ifndef WORKER_GPU_BATCH_H
#define WORKER_GPU_BATCH_H

#include "worker/gpu/timing.h"

/* Zero-initialised, it can be freed. It holds the buffers' addresses, so no scratch may grow while it lives.
 */
struct batch {
    struct subject subject; /* which launches the graph */
    uint32_t launches;
    double restoring_ns; /* for each launch */
};

bool batch_record(struct gpu *gpu, const struct subject *subject, struct batch *batch);
/* The time of one launch. */
bool batch_sample(struct gpu *gpu, const struct batch *batch, double *time_ns);
/* The same, from the time of the whole graph. */
double batch_launch_ns(const struct batch *batch, double graph_ns);
void batch_free(struct gpu *gpu, struct batch *batch);

#endif
