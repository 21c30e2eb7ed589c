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

/* A graph on its way to the driver. If it updates another, it must get its gates in the same places. */
struct gating {
    struct watched_graph *graph, *updated;
    size_t first;      /* the place in `updated` of its first kernel, which is not zero for a child graph */
    bool may_be_armed; /* otherwise every job is over, and its records are not kept */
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

static bool are_alike(const struct step_launch *a, const struct step_launch *b)
{
    return !memcmp(a->grid, b->grid, sizeof a->grid) && !memcmp(a->block, b->block, sizeof a->block) &&
           text_equal(a->symbol, b->symbol);
}

/* Gates slow a graph for good, so a kernel gets none if it could not be the launch that is asked for. */
static bool needs_gates(const struct gating *gating, const struct step_launch *launch)
{
    const struct watched_graph *graph = gating->graph;
    uint64_t earlier = 0, furthest = jobs_furthest_launch();
    if (gating->updated)
        return gating->first + graph->count < gating->updated->count &&
               gating->updated->kernels[gating->first + graph->count]->has_gates;
    if (!jobs_may_want(launch->symbol))
        return false;
    for (size_t i = 0; i < graph->count && earlier < furthest; i++)
        earlier += are_alike(&graph->kernels[i]->launch, launch);
    return earlier < furthest;
}

static void add_kernel(const struct gating *gating, CUgraph owner, CUgraphNode node, CUgraphNode parent,
                       bool can_gate)
{
    static const CUlaunchAttributeID attributes[] = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                                     CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
    struct watched_graph *graph = gating->graph;
    CUDA_KERNEL_NODE_PARAMS given = {0};
    if (inspector.kernel_node(node, &given) != CUDA_SUCCESS)
        return;
    struct gated_kernel *kernel = arena_new(&graph->arena, 1, sizeof *kernel);
    kernel->node = node;
    kernel->parent = parent;
    kernel->launch = (struct step_launch){.cluster = {1, 1, 1}, .carveout = NO_CARVEOUT};
    read_parameters(graph, &given, &kernel->launch);
    for (size_t i = 0; i < COUNT_OF(attributes); i++) {
        CUlaunchAttributeValue value = {0};
        if (inspector.node_attribute(node, attributes[i], &value) == CUDA_SUCCESS)
            step_take_attribute(&kernel->launch, attributes[i], &value);
    }
    kernel->has_gates =
        can_gate && needs_gates(gating, &kernel->launch) && gates_add(owner, kernel, gating->may_be_armed);
    graph->kernels = arena_grow(&graph->arena, graph->kernels, graph->count, sizeof(void *));
    graph->kernels[graph->count++] = kernel;
}

/* No node can be taken out of a graph that allocates or frees memory, so none is put in. */
static void add_kernels(const struct gating *gating, CUgraph owner, CUgraphNode parent, bool can_gate)
{
    size_t count = 0;
    inspector.nodes(owner, NULL, &count);
    CUgraphNode *nodes = arena_new(&gating->graph->arena, count, sizeof(void *));
    CUgraphNodeType *types = arena_new(&gating->graph->arena, count, sizeof *types);
    if (!count || inspector.nodes(owner, nodes, &count) != CUDA_SUCCESS)
        return;
    for (size_t i = 0; i < count; i++) {
        if (inspector.node_type(nodes[i], &types[i]) != CUDA_SUCCESS)
            types[i] = CU_GRAPH_NODE_TYPE_EMPTY;
        can_gate &= types[i] != CU_GRAPH_NODE_TYPE_MEM_ALLOC && types[i] != CU_GRAPH_NODE_TYPE_MEM_FREE;
    }
    for (size_t i = 0; i < count; i++) {
        CUgraph child = NULL;
        if (types[i] == CU_GRAPH_NODE_TYPE_KERNEL)
            add_kernel(gating, owner, nodes[i], parent, can_gate);
        else if (types[i] == CU_GRAPH_NODE_TYPE_GRAPH &&
                 inspector.child_graph(nodes[i], &child) == CUDA_SUCCESS)
            add_kernels(gating, child, parent ? parent : nodes[i], can_gate);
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

static struct gating start_gating(const struct cupti_call *call, bool is_update)
{
    bool is_child = strstr(call->function, "Child") != NULL;
    struct gating gating = {.updated = is_update ? handles_find(&watched, call_word(call, 0)) : NULL,
                            .may_be_armed = jobs_are_open()};
    if (is_update ? !gating.updated : !gating.may_be_armed)
        return gating;
    while (is_child && gating.updated && gating.first < gating.updated->count &&
           (uint64_t)gating.updated->kernels[gating.first]->parent != call_word(call, 1))
        gating.first++;
    gating.graph = memory_new(1, sizeof *gating.graph);
    add_kernels(&gating, (CUgraph)call_word(call, is_child ? 2 : 1), NULL, !is_for_the_device(call));
    return gating;
}

/* The program goes on naming nodes by their handles in the first graph. */
static void replace_kernels(const struct gating *gating)
{
    for (size_t i = 0; i < gating->graph->count && gating->first + i < gating->updated->count; i++) {
        struct gated_kernel **old = &gating->updated->kernels[gating->first + i],
                            *kernel = gating->graph->kernels[i];
        kernel->node = (*old)->node;
        kernel->parent = (*old)->parent;
        kernel->is_disabled = (*old)->is_disabled;
        *old = kernel;
    }
}

void graphs_hear_instantiation(const struct cupti_call *call)
{
    static _Thread_local struct gating gating;
    bool is_update = text_starts(call->function, "cuGraphExec");
    if (!call->is_leaving) {
        gating = start_gating(call, is_update);
        return;
    }
    for (size_t i = 0; gating.graph && i < gating.graph->count; i++)
        gates_remove(gating.graph->kernels[i]);
    if (!*call->status && !is_update)
        handles_put(&watched, call_result(call), gating.graph);
    else if (!*call->status && gating.graph && gating.may_be_armed)
        replace_kernels(&gating);
    else if (gating.graph && !gating.may_be_armed) {
        arena_free(&gating.graph->arena);
        free(gating.graph);
    }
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

/* An earlier launch of the graph must end first, or it would be the one to meet the gates. */
static void arm(const struct watched_graph *graph, const struct cupti_call *call, CUstream stream,
                struct gatekeeper *keeper)
{
    for (size_t i = 0; i < graph->count; i++) {
        struct gated_kernel *kernel = graph->kernels[i];
        struct error err;
        if (kernel->is_disabled)
            continue;
        kernel->choice = jobs_choose(kernel->launch.symbol, kernel->launch.grid, kernel->launch.block);
        if (!kernel->choice.job)
            continue;
        bool can_be_held = kernel->has_gates ||
                           error_set(&err, ERROR_ANSWER,
                                     "its graph cannot be held while it is saved, as one that allocates "
                                     "memory or that the GPU launches cannot");
        if (!can_be_held || !step_wait(stream, (struct condition){0}, false, &err)) {
            job_end(kernel->choice.job, &err);
            continue;
        }
        kernel->launch.correlation = call->correlation;
        kernel->launch.occurrence = count_namesakes(graph, i);
        kernel->before.state = kernel->after.state = GATE_ARMED;
        keeper->kernels[keeper->count++] = kernel;
    }
}

void graphs_hear_launch(const struct cupti_call *call)
{
    static _Thread_local struct gatekeeper *keeper;
    const struct watched_graph *graph = handles_find(&watched, call_word(call, 0));
    CUstream stream = launch_stream(call, (CUstream)call_word(call, 1));
    if (call->is_leaving ? !keeper : !graph || !jobs_are_open() || !launch_runs_now(stream))
        return;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    inspector.exchange_recording_mode(&mode);
    if (!call->is_leaving) {
        keeper = memory_new(1, sizeof *keeper);
        arm(graph, call, stream, keeper);
        gatekeeper_start(keeper);
    } else {
        gatekeeper_finish(keeper, stream, *call->status);
        free(keeper);
        keeper = NULL;
    }
    inspector.exchange_recording_mode(&mode);
}
