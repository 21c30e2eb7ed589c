/* Keeps the data that gputune draws within the range of the caller's own. */
#ifndef WORKER_GPU_LIVE_RANGES_H
#define WORKER_GPU_LIVE_RANGES_H

#include "worker/gpu/dataset.h"

/* Completes the range of each live input that varies. It uses the arrays, so call it before making data. */
bool live_find_ranges(struct gpu *gpu, struct dataset *dataset);

#endif
