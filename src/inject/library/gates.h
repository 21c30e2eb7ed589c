/*
 * A gate is a host node on one side of a kernel node. It lets the graph through at once unless it is armed.
 * Then it holds the graph until the memory has been saved.
 */
#ifndef INJECT_LIBRARY_GATES_H
#define INJECT_LIBRARY_GATES_H

#include "inject/library/steps.h"

#include <pthread.h>
#include <stdatomic.h>

enum gate_state { GATE_OPEN, GATE_ARMED, GATE_HOLDING };

struct gate {
    _Atomic enum gate_state state;
    CUgraphNode node;
};

/* A kernel node of an instantiated graph. It lasts as long as the process, as a launch may still pass its
 * gates. */
struct gated_kernel {
    CUgraphNode node;
    CUgraphNode parent; /* the top graph's node whose child graph it is in; or null */
    struct step_launch launch;
    bool has_gates, is_disabled;
    struct gate before, after;
    struct choice choice; /* in the launch that is being made */
};

/* False if the graph takes no host nodes. Gates that will never be armed do not need `kernel` to last. */
bool gates_add(CUgraph graph, struct gated_kernel *kernel, bool may_be_armed);
/* Leaves the program's graph as it was. What was instantiated from it keeps them. */
void gates_remove(const struct gated_kernel *kernel);

/* One launch of a graph. A thread of its own does the saving, as the call that launches a graph may wait for
 * it. */
struct gatekeeper {
    struct gated_kernel *kernels[JOB_LIMIT * JOB_STEP_LIMIT]; /* those whose gates are armed */
    size_t count;

    CUcontext context;
    CUstream own_stream;
    pthread_t thread;
    bool has_thread;
    atomic_size_t gates_passed;
    atomic_bool is_saving, must_stop;
};

/* Call these before and after the launch. The second returns once every job of it has ended or may go on. */
void gatekeeper_start(struct gatekeeper *keeper);
void gatekeeper_finish(struct gatekeeper *keeper, CUstream stream, int launch_status);

#endif
