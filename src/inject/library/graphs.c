#include "inject/library/graphs.h"

#include "inject/library/calls.h"
#include "inject/library/handles.h"
#include "inject/library/shapes.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static struct handles instances; /* from a CUgraphExec to its struct graph */
static struct handles originals; /* the CUgraphs that those were made from */
static atomic_uint destroyed_nodes;

bool graphs_are_followed(void)
{
    return jobs_are_open() || shapes_are_wanted();
}

static void read_parameters(struct graph *graph, const CUDA_KERNEL_NODE_PARAMS *given,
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

static void read_kernel(struct graph *graph, struct graph_node *node)
{
    static const CUlaunchAttributeID attributes[] = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                                     CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
    CUDA_KERNEL_NODE_PARAMS given = {0};
    node->launch = (struct step_launch){.symbol = "", .cluster = {1, 1, 1}, .carveout = NO_CARVEOUT};
    if (inspector.kernel_node(node->handle, &given) == CUDA_SUCCESS)
        read_parameters(graph, &given, &node->launch);
    for (size_t i = 0; i < COUNT_OF(attributes); i++) {
        CUlaunchAttributeValue value = {0};
        if (inspector.node_attribute(node->handle, attributes[i], &value) == CUDA_SUCCESS)
            step_take_attribute(&node->launch, attributes[i], &value);
    }
}

/* Nodes are nearly always made after those that they depend on, so this seldom goes deep. */
static void add_in_order(struct graph *graph, CUgraphNode handle, struct handles *added)
{
    size_t count = 0;
    if (handles_find(added, (uint64_t)handle))
        return;
    handles_put(added, (uint64_t)handle, graph);
    inspector.nodes_before(handle, NULL, NULL, &count);
    CUgraphNode *earlier = arena_new(&graph->arena, count, sizeof(void *));
    if (count && inspector.nodes_before(handle, earlier, arena_new(&graph->arena, count, sizeof(uint64_t)),
                                        &count) == CUDA_SUCCESS)
        for (size_t i = 0; i < count; i++)
            add_in_order(graph, earlier[i], added);
    struct graph_node *node = ARENA_PUSH(&graph->arena, graph->nodes, graph->count);
    *node = (struct graph_node){.handle = handle, .type = CU_GRAPH_NODE_TYPE_GRAPH};
    inspector.node_type(handle, &node->type);
    if (node->type == CU_GRAPH_NODE_TYPE_KERNEL)
        read_kernel(graph, node);
    if (node->type == CU_GRAPH_NODE_TYPE_HOST)
        inspector.host_node(handle, &node->call);
}

static struct graph *read_graph(CUgraph original)
{
    struct graph *graph = memory_new(1, sizeof *graph);
    struct handles added = {0};
    size_t count = 0;
    graph->destroyed_nodes = destroyed_nodes;
    inspector.nodes(original, NULL, &count);
    CUgraphNode *handles = arena_new(&graph->arena, count, sizeof(void *));
    if (count && inspector.nodes(original, handles, &count) == CUDA_SUCCESS)
        for (size_t i = 0; i < count; i++)
            add_in_order(graph, handles[i], &added);
    handles_forget_all(&added);
    return graph;
}

static void free_graph(struct graph *graph)
{
    if (graph)
        arena_free(&graph->arena);
    free(graph);
}

/* `graph` may be null. */
static void replace(uint64_t instance, struct graph *graph)
{
    free_graph(handles_find(&instances, instance));
    handles_put(&instances, instance, graph);
}

static bool has_wanted_kernel(const struct graph *graph)
{
    for (size_t i = 0; i < graph->count; i++)
        if (graph->nodes[i].type == CU_GRAPH_NODE_TYPE_KERNEL && jobs_may_want(graph->nodes[i].launch.symbol))
            return true;
    return false;
}

void graphs_hear_instantiation(const struct cupti_call *call)
{
    struct graph *graph = graphs_are_followed() ? read_graph((CUgraph)call_word(call, 1)) : NULL;
    bool is_wanted = graph && has_wanted_kernel(graph);
    replace(call_result(call), is_wanted ? graph : NULL);
    if (is_wanted)
        handles_put(&originals, call_word(call, 1), &originals);
    else
        free_graph(graph);
}

/* The instance goes on knowing its nodes by their handles in the first graph. */
void graphs_hear_update(const struct cupti_call *call)
{
    const struct graph *first = graphs_are_followed() ? handles_find(&instances, call_word(call, 0)) : NULL;
    struct graph *graph = first ? read_graph((CUgraph)call_word(call, 1)) : NULL;
    bool is_alike = graph && graph->count == first->count;
    for (size_t i = 0; is_alike && i < graph->count; i++) {
        is_alike = graph->nodes[i].type == first->nodes[i].type;
        graph->nodes[i].handle = first->nodes[i].handle;
        graph->destroyed_nodes = first->destroyed_nodes;
    }
    replace(call_word(call, 0), is_alike ? graph : NULL);
    if (!is_alike)
        free_graph(graph);
}

void graphs_hear_new_parameters(const struct cupti_call *call)
{
    enum { GENERAL_HEADER_BYTES = 16 }; /* of CUgraphNodeParams, before those of each type */
    struct graph *graph = graphs_are_followed() ? handles_find(&instances, call_word(call, 0)) : NULL;
    bool is_general = text_starts(call->function, "cuGraphExecNode"),
         is_newer = is_general || strstr(call->function, "_v2");
    const char *given = (const char *)call_word(call, 2) + (is_general ? GENERAL_HEADER_BYTES : 0);
    for (size_t i = 0; graph && i < graph->count; i++) {
        struct graph_node *node = &graph->nodes[i];
        CUDA_KERNEL_NODE_PARAMS kernel = {0};
        if ((uint64_t)node->handle != call_word(call, 1))
            continue;
        if (node->type == CU_GRAPH_NODE_TYPE_HOST)
            memcpy(&node->call, given, sizeof node->call);
        if (node->type == CU_GRAPH_NODE_TYPE_KERNEL)
            read_parameters(
                graph,
                memcpy(&kernel, given, is_newer ? sizeof kernel : offsetof(CUDA_KERNEL_NODE_PARAMS, kern)),
                &node->launch);
    }
}

void graphs_hear_end(const struct cupti_call *call)
{
    replace(call_word(call, 0), NULL);
}

/* Programs often destroy a graph once it is instantiated, and its nodes' handles would go with it. So the
 * call is given an empty graph to destroy in its place. */
void graphs_hear_destruction(const struct cupti_call *call)
{
    uint64_t original = call_word(call, 0);
    if (call->is_leaving || !handles_find(&originals, original))
        return;
    handles_put(&originals, original, NULL);
    if (graphs_are_followed() && inspector.create_graph((CUgraph *)call->arguments, 0) != CUDA_SUCCESS)
        destroyed_nodes++;
}

void graphs_hear_node_destruction(const struct cupti_call *call)
{
    (void)call;
    destroyed_nodes++;
}

const struct graph *graphs_find(CUgraphExec instance)
{
    const struct graph *graph = handles_find(&instances, (uint64_t)instance);
    return graph && graph->destroyed_nodes == destroyed_nodes ? graph : NULL;
}
