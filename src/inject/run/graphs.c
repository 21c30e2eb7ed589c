#include "inject/run/graphs.h"

#include "inject/run/swap.h"

#include <pthread.h>
#include <stdlib.h>

enum { INSTANTIATED_FOR_DEVICE = 4 }; /* a flag; such a graph is launched without the driver's API */

/* A node whose kernel has a replacement. */
struct known_node {
    CUgraphNode node;
    bool may_be_swapped, is_swapped;
};

struct known_nodes {
    struct known_node *items;
    size_t count;
    struct map by_node; /* by the handles that the instance knows, which are its first graph's */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map by_instance;
static struct known_nodes *instances;
static size_t instance_count;

/* Call it with the lock. Null if the instance has never had such a node. */
static struct known_nodes *nodes_of(CUgraphExec instance)
{
    size_t index = 0;
    return map_find(&by_instance, key_of_number((uintptr_t)instance), &index) ? &instances[index] : NULL;
}

/* It takes the nodes. Those of an update stand for the earlier ones, in the same order. */
static void remember(CUgraphExec instance, struct known_nodes nodes, bool is_update)
{
    pthread_mutex_lock(&lock);
    struct known_nodes *known = nodes_of(instance);
    if (!known && nodes.count) {
        map_put(&by_instance, key_of_number((uintptr_t)instance), instance_count);
        known = HEAP_PUSH(instances, instance_count);
    }
    for (size_t i = 0; !is_update && i < nodes.count; i++)
        map_put(&nodes.by_node, key_of_number((uintptr_t)nodes.items[i].node), i);
    if (known && is_update && known->count == nodes.count)
        nodes.by_node = known->by_node;
    else if (known)
        map_free(&known->by_node);
    if (known) {
        free(known->items);
        *known = nodes;
    }
    pthread_mutex_unlock(&lock);
}

void graphs_forget(CUgraphExec instance)
{
    remember(instance, (struct known_nodes){0}, false);
}

static bool is_coupled(CUgraphNode node)
{
    static const int attributes[] = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                     ATTRIBUTE_DEVICE_UPDATABLE};
    for (size_t i = 0; i < COUNT_OF(attributes); i++) {
        const CUlaunchAttributeID id = (CUlaunchAttributeID)attributes[i];
        CUlaunchAttributeValue value = {0};
        if (relay.node_attribute(node, id, &value) || attribute_couples(id, &value))
            return true;
    }
    return false;
}

static const struct original *original_of(const CUDA_KERNEL_NODE_PARAMS *parameters)
{
    if (parameters->func)
        return originals_find_function(parameters->func);
    return parameters->ctx ? NULL : originals_find(parameters->kern);
}

/* A function of another context than the current one is unknown, or has that context's id. */
static bool swap_parameters(CUDA_KERNEL_NODE_PARAMS *parameters)
{
    const struct original *original = original_of(parameters);
    struct kernel_call call = {NULL,
                               {parameters->gridDimX, parameters->gridDimY, parameters->gridDimZ},
                               {parameters->blockDimX, parameters->blockDimY, parameters->blockDimZ},
                               parameters->sharedMemBytes,
                               parameters->kernelParams,
                               parameters->extra};
    if (!original || !swap_call(original, &call))
        return false;
    *parameters = (CUDA_KERNEL_NODE_PARAMS){
        call.function, call.grid[0],  call.grid[1],      call.grid[2],    call.block[0],
        call.block[1], call.block[2], call.shared_bytes, call.parameters, .extra = call.extra};
    return true;
}

static struct known_nodes find_nodes(CUgraph graph)
{
    struct known_nodes nodes = {0};
    size_t count = 0;
    if (!stock_get()->count || relay.nodes(graph, NULL, &count) || !count)
        return nodes;
    CUgraphNode *all = memory_new(count, sizeof(void *));
    for (size_t i = relay.nodes(graph, all, &count) ? count : 0; i < count; i++) {
        CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
        CUDA_KERNEL_NODE_PARAMS parameters = {0};
        if (!relay.node_type(all[i], &type) && type == CU_GRAPH_NODE_TYPE_KERNEL &&
            !relay.kernel_node(all[i], &parameters) && original_of(&parameters))
            *HEAP_PUSH(nodes.items, nodes.count) = (struct known_node){all[i], !is_coupled(all[i]), false};
    }
    free(all);
    return nodes;
}

static bool find_swapped_parameters(const struct known_node *known, CUDA_KERNEL_NODE_PARAMS *parameters)
{
    *parameters = (CUDA_KERNEL_NODE_PARAMS){0};
    return known->may_be_swapped && !relay.kernel_node(known->node, parameters) &&
           swap_parameters(parameters);
}

void graphs_note_instance(CUgraphExec instance, CUgraph graph, unsigned long long flags)
{
    const struct known_nodes nodes =
        flags & INSTANTIATED_FOR_DEVICE ? (struct known_nodes){0} : find_nodes(graph);
    CUDA_KERNEL_NODE_PARAMS parameters;
    for (size_t i = 0; i < nodes.count; i++)
        nodes.items[i].is_swapped = find_swapped_parameters(&nodes.items[i], &parameters) &&
                                    !relay.set_instance_node(instance, nodes.items[i].node, &parameters);
    remember(instance, nodes, false);
}

/* The instance knows its nodes by those of its first graph, which may be gone. So it is updated from a
 * changed copy. */
static bool update_from_copy(CUgraphExec instance, CUgraph graph, void *result, graph_updater *update,
                             struct known_nodes nodes)
{
    CUgraph copy = NULL;
    if (!nodes.count || relay.clone_graph(&copy, graph))
        return false;
    for (size_t i = 0; i < nodes.count; i++) {
        CUDA_KERNEL_NODE_PARAMS parameters;
        CUgraphNode node = NULL;
        nodes.items[i].is_swapped = find_swapped_parameters(&nodes.items[i], &parameters) &&
                                    !relay.find_in_clone(&node, nodes.items[i].node, copy) &&
                                    !relay.set_kernel_node(node, &parameters);
    }
    const bool ok = update(instance, copy, result) == CUDA_SUCCESS;
    relay.destroy_graph(copy);
    for (size_t i = 0; i < nodes.count; i++)
        nodes.items[i].is_swapped &= ok;
    return ok;
}

CUresult graphs_update(CUgraphExec instance, CUgraph graph, void *result, graph_updater *update)
{
    const struct known_nodes nodes = find_nodes(graph);
    const CUresult status = update_from_copy(instance, graph, result, update, nodes)
                                ? CUDA_SUCCESS
                                : update(instance, graph, result);
    if (status == CUDA_SUCCESS)
        remember(instance, nodes, true);
    else
        free(nodes.items);
    return status;
}

CUresult graphs_set_node(CUgraphExec instance, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *parameters)
{
    pthread_mutex_lock(&lock);
    const struct known_nodes *nodes = nodes_of(instance);
    size_t index = 0;
    /* It stays, as only one thread at a time may change an instance. */
    struct known_node *known = nodes && map_find(&nodes->by_node, key_of_number((uintptr_t)node), &index)
                                   ? &nodes->items[index]
                                   : NULL;
    pthread_mutex_unlock(&lock);
    CUDA_KERNEL_NODE_PARAMS swapped = *parameters;
    const bool is_swapped = known && known->may_be_swapped && swap_parameters(&swapped) &&
                            !relay.set_instance_node(instance, node, &swapped);
    const CUresult status = is_swapped ? CUDA_SUCCESS : relay.set_instance_node(instance, node, parameters);
    if (known && status == CUDA_SUCCESS)
        known->is_swapped = is_swapped;
    return status;
}

void graphs_count_launch(CUgraphExec instance)
{
    if (!stock_get()->counts)
        return;
    pthread_mutex_lock(&lock);
    const struct known_nodes *nodes = nodes_of(instance);
    for (size_t i = 0; nodes && i < nodes->count; i++)
        stock_count(nodes->items[i].is_swapped, !nodes->items[i].is_swapped);
    pthread_mutex_unlock(&lock);
}
