/* Runs a program on restored data, and checks on the GPU all that it left behind. */
#ifndef WORKER_GPU_VERIFY_H
#define WORKER_GPU_VERIFY_H

#include "worker/gpu/launch.h"

/* A set-up may write inputs, and a reference's outputs have nothing to be compared with. */
enum check_level { CHECK_GUARDS, CHECK_INPUTS, CHECK_EVERYTHING };

/* Checks the buffers as the queued work will leave them, and waits. */
bool verify_buffers(struct gpu *gpu, const struct dataset *dataset, enum check_level level);
/* Also gives the launch's time, which without a gate is an upper bound. */
bool verify_program(struct gpu *gpu, const struct program *program, enum check_level level, double *time_ns);
/* Notes the checksums of the pristine or the expected copies. */
bool verify_seal(struct gpu *gpu, struct dataset *dataset, bool outputs);

#endif
