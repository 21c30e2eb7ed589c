#include "inject/library/graph_launches.h"

#include "inject/library/calls.h"
#include "inject/library/graphs.h"
#include "inject/library/launches.h"
#include "inject/library/shapes.h"

#include <stdlib.h>

struct parts {
    const struct graph *graph;
    CUgraphExec instance;
    CUstream stream;
    bool *is_disabled; /* by the program, for each node; null until the first part */
    size_t done;       /* nodes that have run */
};

static void CUDA_CB do_nothing(void *unused)
{
    (void)unused;
}

static bool can_be_disabled(CUgraphNodeType type)
{
    return type == CU_GRAPH_NODE_TYPE_KERNEL || type == CU_GRAPH_NODE_TYPE_MEMCPY ||
           type == CU_GRAPH_NODE_TYPE_MEMSET;
}

static bool is_disabled(const struct parts *parts, size_t index)
{
    const struct graph_node *node = &parts->graph->nodes[index];
    unsigned is_enabled = 1;
    if (parts->is_disabled)
        return parts->is_disabled[index];
    if (can_be_disabled(node->type))
        inspector.is_node_enabled(parts->instance, node->handle, &is_enabled);
    return !is_enabled;
}

/* Waiting for an event again, or recording one early, does no harm. */
static bool switch_node(const struct parts *parts, size_t index, bool is_on)
{
    const struct graph_node *node = &parts->graph->nodes[index];
    if (can_be_disabled(node->type))
        return inspector.enable_node(parts->instance, node->handle, is_on && !parts->is_disabled[index]) ==
               CUDA_SUCCESS;
    if (node->type == CU_GRAPH_NODE_TYPE_HOST)
        return inspector.set_host_node(parts->instance, node->handle,
                                       is_on ? &node->call : &(CUDA_HOST_NODE_PARAMS){do_nothing, NULL}) ==
               CUDA_SUCCESS;
    return node->type == CU_GRAPH_NODE_TYPE_EMPTY || node->type == CU_GRAPH_NODE_TYPE_WAIT_EVENT ||
           node->type == CU_GRAPH_NODE_TYPE_EVENT_RECORD;
}

/* Leaves only these nodes on. False if some node cannot be switched. */
static bool switch_on(const struct parts *parts, size_t first, size_t end)
{
    bool ok = true;
    for (size_t i = 0; i < parts->graph->count; i++)
        ok &= switch_node(parts, i, first <= i && i < end);
    return ok;
}

static bool run_until(struct parts *parts, size_t end, struct error *err)
{
    if (!parts->is_disabled) {
        bool *flags = memory_new(parts->graph->count, sizeof *flags);
        for (size_t i = 0; i < parts->graph->count; i++)
            flags[i] = is_disabled(parts, i);
        parts->is_disabled = flags;
    }
    if (!switch_on(parts, parts->done, end))
        return error_set(err, ERROR_ANSWER,
                         "its graph cannot be run in parts: it has a child graph, a condition, an allocation "
                         "or a semaphore");
    CUresult status =
        parts->done < end ? inspector.launch_graph(parts->instance, parts->stream) : CUDA_SUCCESS;
    if (status)
        return error_set(err, ERROR_ANSWER, "the launch of its graph failed, with CUDA error %d",
                         (int)status);
    parts->done = end;
    return true;
}

static void capture_kernels(struct parts *parts)
{
    for (size_t i = 0; i < parts->graph->count; i++) {
        const struct step_launch *launch = &parts->graph->nodes[i].launch;
        if (parts->graph->nodes[i].type != CU_GRAPH_NODE_TYPE_KERNEL || is_disabled(parts, i))
            continue;
        shapes_log(launch);
        const struct choice choice = jobs_choose(launch->symbol, launch->grid, launch->block);
        struct error err = {0};
        if (!choice.job)
            continue;
        bool ok = run_until(parts, i, &err) && step_save(choice.job, launch, parts->stream, &err) &&
                  run_until(parts, i + 1, &err) && step_finish(choice, parts->stream, &err);
        if (!ok || choice.is_last)
            job_end(choice.job, ok ? NULL : &err);
    }
    if (parts->is_disabled)
        switch_on(parts, parts->done, parts->graph->count);
}

void graph_launches_hear(const struct cupti_call *call)
{
    static _Thread_local struct parts parts;
    if (call->is_leaving) {
        if (parts.is_disabled) /* this affects only later launches */
            switch_on(&parts, 0, parts.graph->count);
        free(parts.is_disabled);
        parts = (struct parts){0};
        return;
    }
    parts = (struct parts){.instance = (CUgraphExec)call_word(call, 0),
                           .stream = launch_stream(call, (CUstream)call_word(call, 1))};
    parts.graph = graphs_are_followed() ? graphs_find(parts.instance) : NULL;
    if (!parts.graph || !launch_runs_now(parts.stream))
        return;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    inspector.exchange_recording_mode(&mode);
    capture_kernels(&parts);
    inspector.exchange_recording_mode(&mode);
}
