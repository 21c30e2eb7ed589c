/* Shows what a launch reads and writes of one buffer, by running it on poison. */
#ifndef WORKER_GPU_TRACING_H
#define WORKER_GPU_TRACING_H

#include "worker/gpu/program.h"
#include "worker/requests.h"

bool tracing_run(struct gpu *gpu, const struct program *program, const struct trace_request *request,
                 struct trace *trace);

#endif
