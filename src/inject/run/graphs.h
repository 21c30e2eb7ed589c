/*
 * Replacements in CUDA graphs. They go only into an instance, which the program cannot read back, so its own
 * graph stays as it made it. Any call that changes a node of the instance names the kernel anew, so one that
 * is not heard here puts the original back.
 */
#ifndef INJECT_RUN_GRAPHS_H
#define INJECT_RUN_GRAPHS_H

#include "cuda/relay.h"

typedef CUresult graph_updater(CUgraphExec instance, CUgraph graph, void *result);

void graphs_note_instance(CUgraphExec instance, CUgraph graph, unsigned long long flags);
/* These two do the driver's call too. */
CUresult graphs_update(CUgraphExec instance, CUgraph graph, void *result, graph_updater *update);
CUresult graphs_set_node(CUgraphExec instance, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *parameters);
void graphs_forget(CUgraphExec instance);
void graphs_count_launch(CUgraphExec instance);

#endif
