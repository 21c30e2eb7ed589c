/* Graphs, as lists of the calls that were recorded. A kernel in one costs nothing to launch. */
#ifndef STANDIN_GRAPHS_H
#define STANDIN_GRAPHS_H

#include "standin_kernels.h"

#include <cuda.h>

enum { NODE_ARGUMENT_LIMIT = 8, NODE_ARGUMENT_BYTES = 128 };

/* A launch; or else a copy; or else a memset. */
struct graph_node {
    CUfunction function;
    unsigned grid, block;
    _Alignas(16) char arguments[NODE_ARGUMENT_LIMIT][NODE_ARGUMENT_BYTES];
    CUdeviceptr to, from;
    size_t bytes;
    unsigned char value;
};

struct CUgraph_st {
    struct graph_node *nodes;
    size_t count;
};

static CUgraph recorded; /* null unless the stream is being captured */

static struct graph_node *record_node(struct graph_node node)
{
    struct graph_node *nodes = realloc(recorded->nodes, (recorded->count + 1) * sizeof node);
    if (!nodes)
        abort();
    recorded->nodes = nodes;
    nodes[recorded->count] = node;
    return &nodes[recorded->count++];
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode)
{
    (void)stream, (void)mode;
    recorded = calloc(1, sizeof *recorded);
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph)
{
    (void)stream;
    *graph = recorded;
    recorded = NULL;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *ready, CUgraph graph, unsigned long long flags)
{
    (void)flags;
    if (setting("REFUSES_GRAPHS", 0))
        return CUDA_ERROR_NOT_SUPPORTED;
    *ready = memcpy(malloc(sizeof *graph), graph, sizeof *graph);
    *graph = (struct CUgraph_st){0};
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph)
{
    free(graph->nodes);
    free(graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec ready)
{
    return cuGraphDestroy((CUgraph)ready);
}

static void run_node(struct graph_node *node)
{
    void *arguments[NODE_ARGUMENT_LIMIT];
    for (size_t i = 0; i < NODE_ARGUMENT_LIMIT; i++)
        arguments[i] = node->arguments[i];
    if (node->function) {
        cuLaunchKernel(node->function, node->grid, 1, 1, node->block, 1, 1, 0, NULL, arguments, NULL);
        machine.clock_us -= LAUNCH_US;
    } else if (node->from) {
        cuMemcpyDtoDAsync(node->to, node->from, node->bytes, NULL);
    } else {
        cuMemsetD8Async(node->to, node->value, node->bytes, NULL);
    }
}

CUresult cuGraphLaunch(CUgraphExec ready, CUstream stream)
{
    (void)stream;
    const struct CUgraph_st *graph = (CUgraph)ready;
    for (size_t i = 0; i < graph->count && !machine.faulted; i++)
        run_node(&graph->nodes[i]);
    machine.clock_us += LAUNCH_US;
    return CUDA_SUCCESS;
}

#endif
