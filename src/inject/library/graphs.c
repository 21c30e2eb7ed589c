#include "inject/library/graphs.h"

#include "inject/library/calls.h"
#include "inject/library/gates.h"
#include "inject/library/handles.h"
#include "inject/library/launches.h"

#include <stdlib.h>
#include <string.h>

/* A graph's kernels, in the order in which they were added. Those that no job names have no gates. */
struct watched_graph {
    struct gated_kernel **kernels;
    size_t count;
    struct arena arena;
};

static struct handles watched; /* by CUgraphExec */

static void read_parameters(struct watched_graph *graph, const CUDA_KERNEL_NODE_PARAMS *given,
                            struct step_launch *launch)
{
    const unsigned sizes[] = {given->gridDimX,  given->gridDimY,  given->gridDimZ,
                              given->blockDimX, given->blockDimY, given->blockDimZ};
    const char *symbol = "";
    launch->function = given->func ? given->func : (CUfunction)given->kern;
    if (inspector.function_name(&symbol, launch->function) != CUDA_SUCCESS)
        inspector.kernel_name(&symbol, (CUkernel)launch->function);
    launch->symbol = arena_text(&graph->arena, symbol);
    launch->shared_bytes = given->sharedMemBytes;
    memcpy(launch->grid, sizes, sizeof launch->grid);
    memcpy(launch->block, sizes + 3, sizeof launch->block);
    step_keep_parameters(launch, given->kernelParams, given->extra, &graph->arena);
}

static void add_kernel(struct watched_graph *graph, CUgraph owner, CUgraphNode node)
{
    static const CUlaunchAttributeID attributes[] = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                                     CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
    CUDA_KERNEL_NODE_PARAMS given = {0};
    if (inspector.kernel_node(node, &given) != CUDA_SUCCESS)
        return;
    struct gated_kernel *kernel = arena_new(&graph->arena, 1, sizeof *kernel);
    kernel->node = node;
    kernel->launch = (struct step_launch){.cluster = {1, 1, 1}, .carveout = NO_CARVEOUT};
    read_parameters(graph, &given, &kernel->launch);
    for (size_t i = 0; i < COUNT_OF(attributes); i++) {
        CUlaunchAttributeValue value = {0};
        if (inspector.node_attribute(node, attributes[i], &value) == CUDA_SUCCESS)
            step_take_attribute(&kernel->launch, attributes[i], &value);
    }
    kernel->is_disabled = jobs_may_want(kernel->launch.symbol) && !gates_add(owner, kernel);
    graph->kernels = arena_grow(&graph->arena, graph->kernels, graph->count, sizeof(void *));
    graph->kernels[graph->count++] = kernel;
}

static void add_kernels(struct watched_graph *graph, CUgraph owner)
{
    size_t count = 0;
    inspector.nodes(owner, NULL, &count);
    CUgraphNode *nodes = arena_new(&graph->arena, count, sizeof(void *));
    if (!count || inspector.nodes(owner, nodes, &count) != CUDA_SUCCESS)
        return;
    for (size_t i = 0; i < count; i++) {
        CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
        CUgraph child = NULL;
        inspector.node_type(nodes[i], &type);
        if (type == CU_GRAPH_NODE_TYPE_KERNEL)
            add_kernel(graph, owner, nodes[i]);
        else if (type == CU_GRAPH_NODE_TYPE_GRAPH && inspector.child_graph(nodes[i], &child) == CUDA_SUCCESS)
            add_kernels(graph, child);
    }
}

/* A graph that the GPU launches may hold no host nodes. */
static bool is_for_the_device(const struct cupti_call *call)
{
    uint64_t flags = strstr(call->function, "WithFlags") ? call_word(call, 2) : 0;
    if (strstr(call->function, "WithParams"))
        flags = ((const CUDA_GRAPH_INSTANTIATE_PARAMS *)call_word(call, 2))->flags;
    return flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH;
}

/* The program goes on naming nodes by their handles in the first graph. */
static void inherit_nodes(struct watched_graph *graph, const struct watched_graph *first)
{
    for (size_t i = 0; first && i < MIN(graph->count, first->count); i++) {
        graph->kernels[i]->node = first->kernels[i]->node;
        graph->kernels[i]->is_disabled = first->kernels[i]->is_disabled;
    }
}

void graphs_hear_instantiation(const struct cupti_call *call)
{
    static _Thread_local struct watched_graph *graph;
    bool is_update = strstr(call->function, "Update") != NULL;
    const struct watched_graph *first = is_update ? handles_find(&watched, call_word(call, 0)) : NULL;
    if (!call->is_leaving) {
        bool needs_gates = is_update ? first != NULL : jobs_are_open() && !is_for_the_device(call);
        graph = needs_gates ? memory_new(1, sizeof *graph) : NULL;
        if (graph)
            add_kernels(graph, (CUgraph)call_word(call, 1));
        return;
    }
    for (size_t i = 0; graph && i < graph->count; i++)
        gates_remove(graph->kernels[i]);
    if (graph)
        inherit_nodes(graph, first);
    if (!*call->status)
        handles_put(&watched, is_update ? call_word(call, 0) : call_result(call), graph);
}

static struct gated_kernel *find_kernel(const struct cupti_call *call, struct watched_graph **graph)
{
    *graph = handles_find(&watched, call_word(call, 0));
    for (size_t i = 0; *graph && i < (*graph)->count; i++)
        if ((uint64_t)(*graph)->kernels[i]->node == call_word(call, 1))
            return (*graph)->kernels[i];
    return NULL;
}

void graphs_hear_new_parameters(const struct cupti_call *call)
{
    enum { GENERAL_HEADER_BYTES = 16 }; /* of CUgraphNodeParams, before the kernel's own */
    struct watched_graph *graph = NULL;
    struct gated_kernel *kernel = jobs_are_open() ? find_kernel(call, &graph) : NULL;
    CUDA_KERNEL_NODE_PARAMS given = {0};
    bool is_general = !strstr(call->function, "Kernel"),
         is_newer = is_general || strstr(call->function, "_v2");
    if (!kernel)
        return;
    memcpy(&given, (const char *)call_word(call, 2) + (is_general ? GENERAL_HEADER_BYTES : 0),
           is_newer ? sizeof given : offsetof(CUDA_KERNEL_NODE_PARAMS, kern));
    read_parameters(graph, &given, &kernel->launch);
}

void graphs_hear_enabling(const struct cupti_call *call)
{
    struct watched_graph *graph = NULL;
    struct gated_kernel *kernel = find_kernel(call, &graph);
    if (kernel)
        kernel->is_disabled = !*(const unsigned *)((const uint64_t *)call->arguments + 2);
}

static uint32_t count_namesakes(const struct watched_graph *graph, size_t index)
{
    uint32_t count = 0;
    for (size_t i = 0; i < index; i++)
        count += !graph->kernels[i]->is_disabled &&
                 text_equal(graph->kernels[i]->launch.symbol, graph->kernels[index]->launch.symbol);
    return count;
}

struct chosen {
    struct gated_kernel *kernels[JOB_LIMIT * JOB_STEP_LIMIT];
    size_t count;
};

/* An earlier launch of the graph must end first, or it would be the one to meet the gates. */
static void arm(const struct watched_graph *graph, const struct cupti_call *call, CUstream stream,
                struct chosen *chosen)
{
    for (size_t i = 0; i < graph->count; i++) {
        struct gated_kernel *kernel = graph->kernels[i];
        struct error err;
        if (kernel->is_disabled)
            continue;
        kernel->choice = jobs_choose(kernel->launch.symbol, kernel->launch.grid, kernel->launch.block);
        if (!kernel->choice.job)
            continue;
        if (!step_wait(stream, NULL, false, &err)) {
            job_end(kernel->choice.job, &err);
            continue;
        }
        kernel->launch.correlation = call->correlation;
        kernel->launch.occurrence = count_namesakes(graph, i);
        kernel->before.state = kernel->after.state = GATE_ARMED;
        chosen->kernels[chosen->count++] = kernel;
    }
}

void graphs_hear_launch(const struct cupti_call *call)
{
    static _Thread_local struct chosen *chosen;
    const struct watched_graph *graph = handles_find(&watched, call_word(call, 0));
    CUstream stream = launch_stream(call, (CUstream)call_word(call, 1));
    if (call->is_leaving ? !chosen : !graph || !jobs_are_open() || !launch_runs_now(stream))
        return;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    inspector.exchange_recording_mode(&mode);
    if (!call->is_leaving) {
        chosen = memory_new(1, sizeof *chosen);
        arm(graph, call, stream, chosen);
    } else {
        if (chosen->count)
            gates_serve(chosen->kernels, chosen->count, stream, *call->status);
        free(chosen);
        chosen = NULL;
    }
    inspector.exchange_recording_mode(&mode);
}
