#include "worker/gpu/batch.h"

#include "base/stats.h"

#include <math.h>

enum { LAUNCH_LIMIT = 400, RESTORING_SAMPLES = 5 };
static const double BATCH_NS = 1.5e6;
/* A subtraction may leave nothing, and a time of zero would mean that there is none. */
static const double LEAST_NS = 1;

enum content { WORK = 1, RESTORING = 2 };

static bool queue_launches(struct gpu *gpu, const struct subject *subject, uint32_t launches,
                           unsigned content)
{
    for (uint32_t i = 0; i < launches; i++)
        if ((content & RESTORING && !program_queue_restore(gpu, subject->program)) ||
            (content & WORK && !timing_queue_work(gpu, subject)))
            return false;
    return true;
}

static bool record(struct gpu *gpu, const struct subject *subject, uint32_t launches, unsigned content,
                   CUgraphExec *ready)
{
    static const char action[] = "putting it in a CUDA graph";
    CUgraph graph = NULL;
    if (!gpu_check(gpu, driver.cuStreamBeginCapture(gpu->stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL),
                   action))
        return false;
    gpu->is_recording = true;
    bool ok = queue_launches(gpu, subject, launches, content);
    CUresult status = gpu_stop_recording(gpu, &graph);
    ok = ok && gpu_check(gpu, status, action) &&
         gpu_check(gpu, driver.cuGraphInstantiateWithFlags(ready, graph, 0), action);
    if (graph)
        driver.cuGraphDestroy(graph);
    return ok;
}

static bool time_restoring(struct gpu *gpu, const struct subject *subject, struct batch *batch)
{
    struct batch alone = {.subject = *subject, .launches = batch->launches};
    double samples[RESTORING_SAMPLES] = {0};
    bool ok = record(gpu, subject, alone.launches, RESTORING, &alone.subject.graph);
    for (size_t i = 0; ok && i < RESTORING_SAMPLES; i++)
        ok = batch_sample(gpu, &alone, &samples[i]);
    batch->restoring_ns = estimate_median(samples, RESTORING_SAMPLES).median;
    batch_free(gpu, &alone);
    return ok;
}

/* Call it after a launch. */
static bool needs_restoring(struct gpu *gpu, const struct subject *subject, bool *needs)
{
    struct texts changed = {0};
    const struct program *program = subject->program;
    bool ok = !program || variables_find_changed(gpu, program->variables, &changed);
    *needs = program && (changed.count || workload_changes_integers(program->dataset->workload));
    return ok;
}

bool batch_record(struct gpu *gpu, const struct subject *subject, struct batch *batch)
{
    double single_ns = 0;
    bool restores = false;
    *batch = (struct batch){.subject = *subject};
    if (!timing_sample(gpu, subject, &single_ns) || !needs_restoring(gpu, subject, &restores))
        return false;
    batch->launches = (uint32_t)fmax(1, fmin(BATCH_NS / single_ns, LAUNCH_LIMIT));
    return (!restores || time_restoring(gpu, subject, batch)) &&
           record(gpu, subject, batch->launches, restores ? WORK | RESTORING : WORK, &batch->subject.graph);
}

double batch_launch_ns(const struct batch *batch, double graph_ns)
{
    return fmax(LEAST_NS, graph_ns / batch->launches - batch->restoring_ns);
}

bool batch_sample(struct gpu *gpu, const struct batch *batch, double *time_ns)
{
    double graph_ns = 0;
    bool ok = timing_sample(gpu, &batch->subject, &graph_ns);
    *time_ns = batch_launch_ns(batch, graph_ns);
    return ok;
}

void batch_free(struct gpu *gpu, struct batch *batch)
{
    if (batch->subject.graph)
        driver.cuGraphExecDestroy(batch->subject.graph);
    batch->subject.graph = NULL;
    gpu->last_launched = NULL;
}
