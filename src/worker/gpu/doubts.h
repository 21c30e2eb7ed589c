/* Tries whether outputs that are plainly wrong would pass the check. */
#ifndef WORKER_GPU_DOUBTS_H
#define WORKER_GPU_DOUBTS_H

#include "worker/gpu/dataset.h"
#include "worker/requests.h"

/* On the timing data it raises every doubt that holds there. On another kind it clears those that do not. */
bool doubts_examine(struct gpu *gpu, struct dataset *dataset, struct doubt *doubts);

#endif
