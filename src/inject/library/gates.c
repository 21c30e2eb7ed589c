#include "inject/library/gates.h"

#include "inject/library/saving.h"

#include <unistd.h>

enum { POLL_US = 100 };

static void CUDA_CB pass_gate(void *context)
{
    struct gate *gate = context;
    enum gate_state armed = GATE_ARMED;
    if (atomic_compare_exchange_strong(&gate->state, &armed, GATE_HOLDING))
        while (gate->state == GATE_HOLDING)
            usleep(POLL_US);
}

typedef CUresult list_neighbours(CUgraphNode node, CUgraphNode *nodes, uint64_t *edges, size_t *count);

static CUgraphNode *neighbours(list_neighbours *list, CUgraphNode node, struct arena *arena, size_t *count)
{
    *count = 0;
    list(node, NULL, NULL, count);
    CUgraphNode *nodes = arena_new(arena, *count, sizeof(void *));
    if (*count && list(node, nodes, arena_new(arena, *count, sizeof(uint64_t)), count) != CUDA_SUCCESS)
        *count = 0;
    return nodes;
}

static bool add_gate(CUgraph graph, struct gate *gate, const CUgraphNode *after, size_t after_count,
                     const CUgraphNode *before, size_t before_count)
{
    const CUDA_HOST_NODE_PARAMS call = {pass_gate, gate};
    CUresult status =
        inspector.add_host_node(&gate->node, graph, after_count ? after : NULL, after_count, &call);
    for (size_t i = 0; !status && i < before_count; i++)
        status = inspector.add_edges(graph, &gate->node, &before[i], 1);
    return !status;
}

bool gates_add(CUgraph graph, struct gated_kernel *kernel)
{
    struct arena arena = {0};
    size_t earlier_count = 0, later_count = 0;
    const CUgraphNode *earlier = neighbours(inspector.nodes_before, kernel->node, &arena, &earlier_count),
                      *later = neighbours(inspector.nodes_after, kernel->node, &arena, &later_count);
    bool ok = add_gate(graph, &kernel->before, earlier, earlier_count, &kernel->node, 1) &&
              add_gate(graph, &kernel->after, &kernel->node, 1, later, later_count);
    arena_free(&arena);
    return ok;
}

void gates_remove(const struct gated_kernel *kernel)
{
    if (kernel->before.node)
        inspector.destroy_node(kernel->before.node);
    if (kernel->after.node)
        inspector.destroy_node(kernel->after.node);
}

static _Thread_local struct {
    struct gated_kernel **kernels;
    size_t count;
} served;

/* One that the graph is waiting at, or null. */
static struct gated_kernel *find_held(void)
{
    for (size_t i = 0; i < served.count; i++)
        if (served.kernels[i]->before.state == GATE_HOLDING || served.kernels[i]->after.state == GATE_HOLDING)
            return served.kernels[i];
    return NULL;
}

static bool is_any_held(void)
{
    return find_held() != NULL;
}

static void release(struct gated_kernel *kernel, CUstream own_stream)
{
    struct job *job = kernel->choice.job;
    struct error err = {0};
    bool is_before = kernel->before.state == GATE_HOLDING, ends_job = !is_before && kernel->choice.is_last,
         ok = true;
    if (is_before && !job->is_over)
        ok = step_save(job, &kernel->launch, own_stream, &err);
    else if (ends_job && !job->is_over)
        ok = save_after(&job->regions, own_stream, &err);
    if (!ok || ends_job)
        job_end(job, ok ? NULL : &err);
    (is_before ? &kernel->before : &kernel->after)->state = GATE_OPEN;
}

static bool is_any_running(void)
{
    for (size_t i = 0; i < served.count; i++)
        if (served.kernels[i]->before.state == GATE_OPEN && served.kernels[i]->after.state != GATE_OPEN)
            return true;
    return false;
}

static bool release_all(CUstream stream, struct error *err)
{
    CUstream own_stream = NULL;
    bool ok = inspector.create_stream(&own_stream, CU_STREAM_NON_BLOCKING) == CUDA_SUCCESS ||
              error_set(err, ERROR_MACHINE, "no stream could be made to save it through");
    for (size_t left = 2 * served.count; ok && left; left--) {
        ok = step_wait(stream, is_any_held, is_any_running(), err) &&
             (is_any_held() || error_set(err, ERROR_ANSWER, "its graph ended without running it"));
        struct gated_kernel *held = ok ? find_held() : NULL;
        if (held)
            release(held, own_stream);
    }
    if (own_stream)
        inspector.destroy_stream(own_stream);
    return ok;
}

void gates_serve(struct gated_kernel **kernels, size_t count, CUstream stream, int launch_status)
{
    struct error err = {0};
    served.kernels = kernels;
    served.count = count;
    if (launch_status)
        error_write(&err, ERROR_ANSWER, "the launch of its graph failed, with CUDA error %d", launch_status);
    else if (release_all(stream, &err))
        return;
    for (size_t i = 0; i < count; i++) {
        job_end(kernels[i]->choice.job, &err);
        kernels[i]->before.state = kernels[i]->after.state = GATE_OPEN;
    }
}
