/* Reads a program's hardware counters, under the conditions in which it is timed. */
#ifndef WORKER_GPU_COUNTING_H
#define WORKER_GPU_COUNTING_H

#include "core/probe.h"
#include "worker/gpu/launch.h"

bool counting_run(struct gpu *gpu, const struct program *program, const char *cupti,
                  double counters[COUNTER_COUNT]);

#endif
