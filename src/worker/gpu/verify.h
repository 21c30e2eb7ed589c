/* Runs a program on restored data, and checks on the GPU all that it left behind. */
#ifndef WORKER_GPU_VERIFY_H
#define WORKER_GPU_VERIFY_H

#include "worker/gpu/launch.h"
#include "worker/gpu/mismatch.h"

/* Checks the buffers as the queued work will leave them, and waits. It raises the result's error to theirs.
 */
bool verify_buffers(struct gpu *gpu, struct dataset *dataset, enum check_level level);
/* Also gives the launch's time, which without a gate is an upper bound. */
bool verify_program(struct gpu *gpu, const struct program *program, enum restoring restoring,
                    enum check_level level, double *time_ns);
/* Gives the error that one buffer would have, and leaves the result alone. It passes if that is at most 1. */
bool verify_quietly(struct gpu *gpu, const struct dataset *dataset, size_t index, double *error);
/* Call it once those copies are made. Each later check makes sure that they have not changed. */
enum kept_copy { COPY_PRISTINE, COPY_EXPECTED };
bool verify_note_checksums(struct gpu *gpu, struct dataset *dataset, enum kept_copy which);

#endif
