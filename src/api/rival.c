#include "api/rival.h"

#include "api/current.h"
#include "base/clock.h"
#include "measure/compilers.h"
#include "worker/gpu/timing.h"

#include <stdlib.h>

enum { SAMPLES = 21, LEAST_SAMPLES = 3, TIME_LIMIT_S = 2 };

static void ignore_beat(const struct gpu *gpu, bool runs_users_code)
{
    (void)gpu, (void)runs_users_code;
}

/* Tuning has left them in the cache. */
static bool load_helpers(const gputune_kernel *kernel, struct gpu *gpu)
{
    const struct session_settings *settings = &kernel->settings.session;
    struct context context = {0};
    struct toolchain toolchain = {0};
    struct compilation compilation = {0};
    if (!kernel_make_context(kernel, &context, &gpu->arena, &gpu->err) ||
        !compilers_choose(&context, NULL, &gpu->target, false, &toolchain, &gpu->arena, &gpu->err))
        return false;
    struct pool *pool =
        pool_new(&context, &toolchain, (uint32_t)settings->jobs, settings->compile_timeout_ns);
    struct plan helpers = helpers_plan(gpu->target.arch, &gpu->arena);
    compilation_add_plan(&compilation, pool, &helpers);
    const bool ok = compilation_wait(&compilation, pool, &gpu->err) && !compilation_failure(&compilation) &&
                    gpu_load_helpers(gpu, &helpers);
    compilation_release(&compilation, pool);
    pool_free(pool);
    return ok;
}

struct racing {
    const gputune_kernel *kernel;
    const struct call *call;
    struct rival *rival;
    struct error *err;
};

static bool queue_winner(void *self)
{
    const struct racing *racing = self;
    return launcher_launch(racing->kernel->launcher, racing->call, NULL, racing->err);
}

static bool restore(void *self)
{
    const struct rival *rival = ((struct racing *)self)->rival;
    return rival->restore(rival->self);
}

/* Each runs once first, since a library may load code or allocate at its first call. */
static bool race(struct gpu *gpu, struct racing *racing)
{
    struct rival *rival = racing->rival;
    const struct subject ours = {SUBJECT_CALL, .call = queue_winner, .restore = restore, .self = racing};
    const struct subject theirs = {SUBJECT_CALL, .call = rival->queue, .restore = rival->restore,
                                   .self = rival->self};
    double ours_ns[SAMPLES], theirs_ns[SAMPLES];
    if (!queue_winner(racing) || !restore(racing) || !rival->queue(rival->self) || !gpu_wait(gpu, true) ||
        !timing_warm_up(gpu))
        return false;
    const uint64_t until_ns = clock_ns() + TIME_LIMIT_S * SECOND_NS;
    size_t taken = 0;
    for (; taken < SAMPLES && (taken < LEAST_SAMPLES || clock_ns() < until_ns); taken++)
        if (!timing_sample(gpu, &ours, &ours_ns[taken]) || !timing_sample(gpu, &theirs, &theirs_ns[taken]))
            return false;
    rival->winner_ns = estimate_median(ours_ns, taken).median;
    rival->time_ns = estimate_median(theirs_ns, taken).median;
    rival->includes_host = gpu->gate_gave_up;
    return true;
}

static bool set_up(const gputune_kernel *kernel, const struct current *current, struct gpu *gpu)
{
    const struct target *target = current_target(current, &gpu->err);
    if (!target)
        return false;
    gpu->target = *target;
    gpu->warm_l2 = kernel->settings.session.mode.warm_l2;
    gpu->beat = ignore_beat;
    return gpu_acquire(gpu) && load_helpers(kernel, gpu) &&
           (timing_reserve(gpu) || error_set(&gpu->err, ERROR_MACHINE, "out of GPU memory"));
}

bool rival_race(const gputune_kernel *kernel, const struct call *call, struct rival *rival, struct error *err)
{
    struct current current;
    if (!current_enter(&current, call->device, err))
        return false;
    struct gpu *gpu = memory_new(1, sizeof *gpu);
    gpu->stream = call->stream;
    const bool ok =
        set_up(kernel, &current, gpu) && race(gpu, &(struct racing){kernel, call, rival, &gpu->err});
    *err = gpu->err;
    if (!ok && !err->kind)
        error_write(err, ERROR_MACHINE, "the comparison failed%s%s", gpu->result.reason ? ": " : "",
                    gpu->result.reason ? gpu->result.reason : "");
    gpu_give_back(gpu);
    arena_free(&gpu->arena);
    free(gpu);
    current_leave(&current);
    return ok;
}
