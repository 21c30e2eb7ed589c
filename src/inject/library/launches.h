/* Captures launches that the program makes directly. It waits only for their own streams. */
#ifndef INJECT_LIBRARY_LAUNCHES_H
#define INJECT_LIBRARY_LAUNCHES_H

#include "cuda/cupti.h"
#include "cuda/inspector.h"

/* The arguments of the launch functions, as CUPTI lays them out. A cooperative launch has no `extra`. */
struct plain_arguments {
    CUfunction function;
    unsigned grid[3], block[3], shared_bytes;
    CUstream stream;
    void **parameters, **extra;
};
struct extended_arguments {
    const CUlaunchConfig *config;
    CUfunction function;
    void **parameters, **extra;
};

void launches_hear(const struct cupti_call *call);

struct step_launch;
/* Fills all of the launch but its parameters. */
struct plain_arguments launch_read_call(const struct cupti_call *call, struct step_launch *launch);

/* The stream that a call means by this handle. */
CUstream launch_stream(const struct cupti_call *call, CUstream given);
/* A launch that is being recorded into a graph does not run now. */
bool launch_runs_now(CUstream stream);

#endif
