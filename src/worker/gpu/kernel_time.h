/* A program's time as CUPTI gives it, which is how launches in a user's program are timed. It leaves out the
 * few microseconds that events add. */
#ifndef WORKER_GPU_KERNEL_TIME_H
#define WORKER_GPU_KERNEL_TIME_H

#include "worker/gpu/program.h"

/* The median. CUPTI stays on afterwards. */
bool kernel_time_measure(struct gpu *gpu, const struct program *program, const char *cupti_path,
                         double *time_ns);

#endif
