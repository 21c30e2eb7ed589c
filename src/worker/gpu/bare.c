/* A launch for compute-sanitizer to watch. Guard bands would hide stray reads from it, and poison unwritten
 * ones. */
#include "worker/gpu/inputs.h"
#include "worker/gpu/launch.h"
#include "worker/gpu/runner.h"

static bool launch_once(struct gpu *gpu, struct dataset *dataset, const struct plan *plan)
{
    struct program program;
    return (dataset_open(gpu, dataset, &(struct texts){0}) ||
            result_fail(&gpu->result, &gpu->arena, OUTCOME_SKIPPED, "out of GPU memory")) &&
           inputs_make(gpu, dataset, (struct alteration){0}, NULL) &&
           program_load(gpu, dataset, plan, &program) &&
           program_queue_run(gpu, &program, RESTORE_BUT_INPUTS) && gpu_wait(gpu, true);
}

bool launch_bare(struct gpu *gpu, const struct bare_request *request)
{
    bool ok = true;
    for (size_t i = 0; ok && i < request->data.count; i++) {
        struct dataset dataset;
        if (!request->variant.plans[i].present)
            continue;
        dataset_init(&dataset, &request->data.workloads[i], &gpu->arena);
        dataset.is_bare = true;
        dataset_select(&dataset, DATA_TIMING, request->data.seed);
        gpu->stage = dataset_stage(gpu, &dataset);
        ok = launch_once(gpu, &dataset, &request->variant.plans[i]);
        dataset_free(&dataset);
        for (size_t k = 0; k < BUFFER_SLOTS; k++)
            gpu_release(&gpu->scratch[k].memory);
    }
    return ok;
}
