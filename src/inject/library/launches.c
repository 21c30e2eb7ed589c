#include "inject/library/launches.h"

#include "inject/library/steps.h"

#include <string.h>

CUstream launch_stream(const struct cupti_call *call, CUstream given)
{
    return !given && strstr(call->function, "_ptsz") ? CU_STREAM_PER_THREAD : given;
}

bool launch_runs_now(CUstream stream)
{
    CUstreamCaptureStatus recording = CU_STREAM_CAPTURE_STATUS_NONE;
    return inspector.is_recording(stream, &recording) == CUDA_SUCCESS && !recording;
}

static struct plain_arguments read_extended(const struct extended_arguments *given,
                                            struct step_launch *launch)
{
    const CUlaunchConfig *config = given->config;
    for (unsigned i = 0; i < config->numAttrs; i++)
        step_take_attribute(launch, config->attrs[i].id, &config->attrs[i].value);
    return (struct plain_arguments){given->function,
                                    {config->gridDimX, config->gridDimY, config->gridDimZ},
                                    {config->blockDimX, config->blockDimY, config->blockDimZ},
                                    config->sharedMemBytes,
                                    config->hStream,
                                    given->parameters,
                                    given->extra};
}

struct plain_arguments launch_read_call(const struct cupti_call *call, struct step_launch *launch)
{
    struct plain_arguments plain = {0};
    *launch = (struct step_launch){.symbol = call->symbol,
                                   .cluster = {1, 1, 1},
                                   .cooperative = strstr(call->function, "Cooperative") != NULL,
                                   .carveout = NO_CARVEOUT};
    if (strstr(call->function, "KernelEx"))
        plain = read_extended(call->arguments, launch);
    else
        memcpy(&plain, call->arguments,
               launch->cooperative ? offsetof(struct plain_arguments, extra) : sizeof plain);
    plain.stream = launch_stream(call, plain.stream);
    launch->function = plain.function;
    launch->shared_bytes = plain.shared_bytes;
    memcpy(launch->grid, plain.grid, sizeof plain.grid);
    memcpy(launch->block, plain.block, sizeof plain.block);
    return plain;
}

static bool enter(struct job *job, struct step_launch *launch, const struct plain_arguments *plain,
                  struct error *err)
{
    step_keep_parameters(launch, plain->parameters, plain->extra, &job->regions.arena);
    return step_save(job, launch, plain->stream, err);
}

static bool leave(struct choice choice, int status, CUstream stream, struct error *err)
{
    if (status)
        return error_set(err, ERROR_ANSWER, "the program's own launch failed, with CUDA error %d", status);
    return step_finish(choice, stream, err);
}

void launches_hear(const struct cupti_call *call)
{
    static _Thread_local struct choice choice;
    if (call->is_leaving ? !choice.job : !call->symbol || !jobs_are_open())
        return;
    struct step_launch launch;
    const struct plain_arguments plain = launch_read_call(call, &launch);
    if (!call->is_leaving && launch_runs_now(plain.stream))
        choice = jobs_choose(launch.symbol, launch.grid, launch.block);
    if (!choice.job)
        return;
    struct error err = {0};
    /* In the relaxed mode, waiting cannot spoil a graph that the program is recording on another stream. */
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    inspector.exchange_recording_mode(&mode);
    bool ok = call->is_leaving ? leave(choice, *call->status, plain.stream, &err)
                               : enter(choice.job, &launch, &plain, &err);
    inspector.exchange_recording_mode(&mode);
    if (!ok || (call->is_leaving && choice.is_last))
        job_end(choice.job, ok ? NULL : &err);
    if (!ok || call->is_leaving)
        choice = (struct choice){0};
}
