#include "inject/library/gates.h"

#include "base/clock.h"
#include "inject/library/saving.h"
#include "inject/library/thread.h"

#include <unistd.h>

enum { POLL_US = 100 };
static const uint64_t LONGEST_HOLD_NS = 120000000000;

/* It opens by itself in the end, so that no failure here can hang the program. */
static void CUDA_CB pass_gate(void *context)
{
    struct gate *gate = context;
    enum gate_state armed = GATE_ARMED;
    if (!gate || !atomic_compare_exchange_strong(&gate->state, &armed, GATE_HOLDING))
        return;
    for (uint64_t start = clock_ns(); gate->state == GATE_HOLDING; usleep(POLL_US))
        if (clock_ns() - start > LONGEST_HOLD_NS)
            gate->state = GATE_OPEN;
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

static bool add_gate(CUgraph graph, struct gate *gate, bool may_be_armed, const CUgraphNode *after,
                     size_t after_count, const CUgraphNode *before, size_t before_count)
{
    const CUDA_HOST_NODE_PARAMS call = {pass_gate, may_be_armed ? gate : NULL};
    CUresult status =
        inspector.add_host_node(&gate->node, graph, after_count ? after : NULL, after_count, &call);
    for (size_t i = 0; !status && i < before_count; i++)
        status = inspector.add_edges(graph, &gate->node, &before[i], 1);
    return !status;
}

bool gates_add(CUgraph graph, struct gated_kernel *kernel, bool may_be_armed)
{
    struct arena arena = {0};
    size_t earlier_count = 0, later_count = 0;
    const CUgraphNode *earlier = neighbours(inspector.nodes_before, kernel->node, &arena, &earlier_count),
                      *later = neighbours(inspector.nodes_after, kernel->node, &arena, &later_count);
    bool ok = add_gate(graph, &kernel->before, may_be_armed, earlier, earlier_count, &kernel->node, 1) &&
              add_gate(graph, &kernel->after, may_be_armed, &kernel->node, 1, later, later_count);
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

static void save_at(const struct gatekeeper *keeper, struct gated_kernel *kernel, struct gate *gate)
{
    struct job *job = kernel->choice.job;
    struct error err = {0};
    bool ends_job = gate == &kernel->after && kernel->choice.is_last, ok = true;
    if (gate == &kernel->before && !job->is_over)
        ok = step_save(job, &kernel->launch, keeper->own_stream, &err);
    else if (ends_job && !job->is_over)
        ok = save_after(&job->regions, keeper->own_stream, &err);
    ok = ok && (gate->state == GATE_HOLDING ||
                error_set(&err, ERROR_ANSWER, "its graph could not be held while it was saved"));
    if (!ok || ends_job)
        job_end(job, ok ? NULL : &err);
}

static void *keep_gates(void *context)
{
    struct gatekeeper *keeper = context;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    inspector.set_context(keeper->context);
    inspector.exchange_recording_mode(&mode);
    for (; !keeper->must_stop; usleep(POLL_US)) {
        for (size_t i = 0; i < 2 * keeper->count; i++) {
            struct gated_kernel *kernel = keeper->kernels[i / 2];
            struct gate *gate = i % 2 ? &kernel->after : &kernel->before;
            if (gate->state != GATE_HOLDING)
                continue;
            keeper->is_saving = true;
            save_at(keeper, kernel, gate);
            keeper->gates_passed++;
            gate->state = GATE_OPEN;
            keeper->is_saving = false;
        }
    }
    return NULL;
}

static void give_up(const struct gatekeeper *keeper, const struct error *why)
{
    for (size_t i = 0; i < keeper->count; i++) {
        job_end(keeper->kernels[i]->choice.job, why);
        keeper->kernels[i]->before.state = keeper->kernels[i]->after.state = GATE_OPEN;
    }
}

void gatekeeper_start(struct gatekeeper *keeper)
{
    struct error err;
    keeper->has_thread =
        keeper->count && inspector.current_context(&keeper->context) == CUDA_SUCCESS &&
        inspector.create_stream(&keeper->own_stream, CU_STREAM_NON_BLOCKING) == CUDA_SUCCESS &&
        thread_start(&keeper->thread, keep_gates, keeper);
    if (keeper->has_thread || !keeper->count)
        return;
    error_write(&err, ERROR_MACHINE, "no stream or thread could be made to save it with");
    give_up(keeper, &err);
}

struct progress {
    const struct gatekeeper *keeper;
    size_t gates_passed;
};

static bool has_progressed(const void *context)
{
    const struct progress *progress = context;
    return progress->keeper->is_saving || progress->keeper->gates_passed != progress->gates_passed;
}

/* The time that saving takes does not count against the launch. */
static bool wait_for_gates(const struct gatekeeper *keeper, CUstream stream, struct error *err)
{
    for (struct progress progress = {keeper, 0};
         (progress.gates_passed = keeper->gates_passed) < 2 * keeper->count; usleep(POLL_US)) {
        if (!step_wait(stream, (struct condition){has_progressed, &progress}, progress.gates_passed % 2, err))
            return false;
        if (!has_progressed(&progress))
            return error_set(err, ERROR_ANSWER, "its graph ended without running it");
    }
    return true;
}

void gatekeeper_finish(struct gatekeeper *keeper, CUstream stream, int launch_status)
{
    struct error err = {0};
    if (keeper->has_thread) {
        bool ok = launch_status
                      ? error_set(&err, ERROR_ANSWER, "the launch of its graph failed, with CUDA error %d",
                                  launch_status)
                      : wait_for_gates(keeper, stream, &err);
        keeper->must_stop = true;
        pthread_join(keeper->thread, NULL);
        if (!ok)
            give_up(keeper, &err);
    }
    if (keeper->own_stream)
        inspector.destroy_stream(keeper->own_stream);
}
