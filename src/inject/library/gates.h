/*
 * A gate is a host node on one side of a kernel node. It lets the graph through at once unless it is armed.
 * Then it holds the graph until the thread that launched it has saved what it needs.
 */
#ifndef INJECT_LIBRARY_GATES_H
#define INJECT_LIBRARY_GATES_H

#include "inject/library/steps.h"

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
    struct step_launch launch;
    bool is_disabled;
    struct gate before, after;
    struct choice choice; /* in the launch that is being made */
};

/* False if the graph takes no host nodes. */
bool gates_add(CUgraph graph, struct gated_kernel *kernel);
/* Leaves the program's graph as it was. What was instantiated from it keeps them. */
void gates_remove(const struct gated_kernel *kernel);

/* Saves each of these kernels, whose gates are armed, as the launch on this stream reaches it. */
void gates_serve(struct gated_kernel **kernels, size_t count, CUstream stream, int launch_status);

#endif
