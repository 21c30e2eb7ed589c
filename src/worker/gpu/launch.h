/* Queues a program's steps, and the copies before and after them. */
#ifndef WORKER_GPU_LAUNCH_H
#define WORKER_GPU_LAUNCH_H

#include "worker/gpu/program.h"

enum restoring { RESTORE_ALL, RESTORE_BUT_INPUTS, RESTORE_BUT_OUTPUTS, RESTORE_BUT_VARIABLES };

/* Fits the scratch buffers, restores the inputs, poisons the outputs, sets the symbols and other
 * variables, and encodes the tensor maps. */
bool program_queue_start(struct gpu *gpu, const struct program *program, enum restoring restoring);
/* Between two launches: restores only what the next one reads. A graph can hold it. */
bool program_queue_restore(struct gpu *gpu, const struct program *program);
bool program_queue_steps(struct gpu *gpu, const struct program *program);
/* Copies the symbols, the homes and the surfaces back to their buffers, where they can be compared. */
bool program_queue_collect(struct gpu *gpu, const struct program *program);
/* All three, with the GPU's two events around the steps. */
bool program_queue_run(struct gpu *gpu, const struct program *program, enum restoring restoring);

#endif
