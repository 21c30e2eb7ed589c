/* What each of the program's instantiated CUDA graphs holds. The driver cannot be asked, so this follows
 * every change. */
#ifndef INJECT_LIBRARY_GRAPHS_H
#define INJECT_LIBRARY_GRAPHS_H

#include "inject/library/steps.h"

struct graph_node {
    CUgraphNode handle;
    CUgraphNodeType type;
    struct step_launch launch;  /* of a kernel */
    CUDA_HOST_NODE_PARAMS call; /* of a host node */
};

struct graph {
    struct graph_node *nodes; /* each after all that it depends on */
    size_t count;
    unsigned destroyed_nodes; /* in the process, when this was made; a later one may have been one of these */
    struct arena arena;
};

/* While a launch is yet to be captured, or shapes are listed. */
bool graphs_are_followed(void);
void graphs_hear_instantiation(const struct cupti_call *call);
void graphs_hear_update(const struct cupti_call *call);
void graphs_hear_new_parameters(const struct cupti_call *call);
void graphs_hear_end(const struct cupti_call *call);
void graphs_hear_destruction(const struct cupti_call *call);
void graphs_hear_node_destruction(const struct cupti_call *call);

/* Null if it has no kernel that a job names, or its nodes' handles may no longer be used. */
const struct graph *graphs_find(CUgraphExec instance);

#endif
