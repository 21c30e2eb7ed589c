/* Runs a program on restored data, and checks on the GPU all that it left behind. */
#ifndef WORKER_GPU_VERIFY_H
#define WORKER_GPU_VERIFY_H

#include "worker/gpu/launch.h"

/* Each includes the one before. A set-up may write inputs, and a reference has no expected outputs. */
enum check_level { CHECK_GUARDS, CHECK_INPUTS, CHECK_EVERYTHING };

/* Checks the buffers as the queued work will leave them, and waits. */
bool verify_buffers(struct gpu *gpu, const struct dataset *dataset, enum check_level level);
/* Also gives the launch's time, which without a gate is an upper bound. */
bool verify_program(struct gpu *gpu, const struct program *program, enum check_level level, double *time_ns);
/* Call it once those copies are made. Each later check makes sure that they have not changed. */
enum kept_copy { COPY_PRISTINE, COPY_EXPECTED };
bool verify_note_checksums(struct gpu *gpu, struct dataset *dataset, enum kept_copy which);

#endif
