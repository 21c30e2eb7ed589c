/* Queues a program's steps, and the copies before and after them. */
#ifndef WORKER_GPU_LAUNCH_H
#define WORKER_GPU_LAUNCH_H

#include "worker/gpu/program.h"

/* Fits the scratch buffers, restores the data and sets the symbols. */
bool program_queue_start(struct gpu *gpu, const struct program *program, enum restoring restoring);
bool program_queue_symbols(struct gpu *gpu, const struct program *program);
bool program_queue_steps(struct gpu *gpu, const struct program *program);
/* Copies the symbols back to their buffers, where they can be compared. */
bool program_queue_collect(struct gpu *gpu, const struct program *program);

#endif
