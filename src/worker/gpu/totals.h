/* `compare: sum`, for partial sums that the host will add up. Each field and lane has its own total. */
#ifndef WORKER_GPU_TOTALS_H
#define WORKER_GPU_TOTALS_H

#include "worker/gpu/dataset.h"

/* Elements that were not written count as nothing. A total that differs sets the result. */
bool totals_judge(struct gpu *gpu, const struct dataset *dataset, size_t index);

#endif
