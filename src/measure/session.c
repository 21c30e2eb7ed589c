#include "measure/session.h"

#include "measure/compilers.h"
#include "measure/python_reference.h"
#include "worker/helpers.h"

#include <stdlib.h>

struct session {
    const struct context *context;
    struct session_settings settings;
    struct arena arena;
    struct ticker ticker;

    struct worker *worker; /* null with no GPU */
    struct target target;
    const struct caller *caller;     /* may be null */
    struct python_reference *python; /* of what is loaded; may be null */

    struct toolchain toolchain;
    struct pool *pool;
    bool owns_pool;
    uint64_t jobs_seen; /* for pool_wait */

    struct plan helpers;
    struct compilation helpers_compilation;
    bool has_loaded_helpers;
    struct plan tensor_plans[MATH_UNIT_COUNT]; /* made when they are first needed */
};

struct session *session_new(const struct context *context, const struct session_settings *settings)
{
    struct session *session = memory_new(1, sizeof *session);
    session->context = context;
    session->settings = *settings;
    return session;
}

static void tick(void *listener)
{
    const struct session *session = listener;
    if (session->ticker.tick)
        session->ticker.tick(session->ticker.listener);
}

bool session_open_gpu(struct session *session, struct texts environment, struct error *err)
{
    session_close_gpu(session);
    session->worker = worker_new(session->context, session->settings.device, session->settings.timeout_ns,
                                 (struct ticker){tick, session});
    worker_set_environment(session->worker, environment);
    return worker_open(session->worker, &session->target, err);
}

void session_assume_gpu(struct session *session, const struct target *target)
{
    session->target = *target;
}

static bool have_same_compilers(const struct session *a, const struct session *b)
{
    return key_equal(a->toolchain.key, b->toolchain.key) &&
           a->toolchain.fallback_arch == b->toolchain.fallback_arch;
}

struct pool *session_new_pool(const struct session *session, const struct toolchain *toolchain)
{
    struct pool *pool = pool_new(session->context, toolchain, (uint32_t)session->settings.jobs,
                                 session->settings.compile_timeout_ns);
    if (session->settings.distrusts_cache && toolchain->may_miss_changes)
        pool_distrust_cache(pool);
    return pool;
}

bool session_open_compilers(struct session *session, const struct spec *spec, struct session *const *peers,
                            size_t peer_count, struct error *err)
{
    if (!compilers_choose(session->context, spec, &session->target, false, &session->toolchain,
                          &session->arena, err))
        return false;
    for (size_t i = 0; i < peer_count; i++)
        if (have_same_compilers(peers[i], session))
            session->pool = peers[i]->pool;
    session->owns_pool = !session->pool;
    if (session->owns_pool)
        session->pool = session_new_pool(session, &session->toolchain);
    /* These compile while the worker makes its context. */
    if (session->worker) {
        session->helpers = helpers_plan(session->target.arch, &session->arena);
        compilation_add_plan(&session->helpers_compilation, session->pool, &session->helpers);
    }
    return true;
}

struct session *session_open(const struct context *context, const struct session_settings *settings,
                             const struct spec *spec, struct error *err)
{
    struct session *session = session_new(context, settings);
    if (session_open_gpu(session, (struct texts){0}, err) &&
        session_open_compilers(session, spec, NULL, 0, err))
        return session;
    session_close(session);
    return NULL;
}

void session_close_compilers(struct session *session)
{
    compilation_release(&session->helpers_compilation, session->pool);
    if (session->owns_pool)
        pool_free(session->pool);
    session->helpers_compilation = (struct compilation){0};
    session->pool = NULL;
    session->owns_pool = false;
}

void session_close_gpu(struct session *session)
{
    worker_free(session->worker);
    python_reference_free(session->python);
    session->worker = NULL;
    session->python = NULL;
    session->has_loaded_helpers = false;
}

/* In three passes, because a pool may be compiling a source that another session owns. */
void sessions_close(struct session *const *sessions, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (sessions[i])
            compilation_release(&sessions[i]->helpers_compilation, sessions[i]->pool);
    for (size_t i = 0; i < count; i++)
        if (sessions[i] && sessions[i]->owns_pool)
            pool_free(sessions[i]->pool);
    for (size_t i = 0; i < count; i++) {
        if (!sessions[i])
            continue;
        session_close_gpu(sessions[i]);
        arena_free(&sessions[i]->arena);
        free(sessions[i]);
    }
}

void session_close(struct session *session)
{
    sessions_close(&session, 1);
}

bool session_has_gpu(const struct session *session)
{
    return session->worker != NULL;
}

const struct target *session_target(const struct session *session)
{
    return &session->target;
}

const struct toolchain *session_toolchain(const struct session *session)
{
    return &session->toolchain;
}

struct pool *session_pool(const struct session *session)
{
    return session->pool;
}

struct task session_task(const struct session *session, const struct instance *instance)
{
    return (struct task){
        .space = instance->spec->name,
        .target = session->target,
        .problem_names = instance->spec->scope.problem,
        .problem = instance->problems[0],
        .alignments = instance->spec->live_alignments,
        .mode = session->settings.mode,
        .work_bytes = instance->workloads[0].work_bytes,
        .work_flops = instance->workloads[0].work_flops,
    };
}

void session_set_caller(struct session *session, const struct caller *caller)
{
    session->caller = caller;
}

void session_set_ticker(struct session *session, struct ticker ticker)
{
    session->ticker = ticker;
}

bool session_wait_briefly(struct session *session, struct error *err)
{
    tick(session);
    return pool_wait(session->pool, &session->jobs_seen, err);
}

bool session_wait_for(struct session *session, struct compilation *compilation, struct error *err)
{
    while (!compilation_is_ready(compilation, session->pool))
        if (!session_wait_briefly(session, err))
            return false;
    return true;
}

static void hint_at_old_driver(struct session *session, struct error *err)
{
    const struct toolchain *toolchain = &session->toolchain;
    const char *mismatch = toolchain_driver_mismatch(toolchain, &session->target, &session->arena);
    bool cubins_should_load =
        !toolchain->fallback_arch && toolchain->major <= session->target.cuda_version / 1000;
    if (mismatch && !cubins_should_load && err->kind == ERROR_MACHINE)
        error_write_hint(err, "%s", mismatch);
}

bool session_load_helpers(struct session *session, struct error *err)
{
    if (session->has_loaded_helpers)
        return true;
    if (!session_wait_for(session, &session->helpers_compilation, err))
        return false;
    const struct image *failure = compilation_failure(&session->helpers_compilation);
    if (failure)
        return error_set(err, ERROR_MACHINE, "%s cannot compile gputune's own kernels: %s",
                         session->toolchain.description, failure->reason);
    session->has_loaded_helpers = worker_load_helpers(session->worker, &session->helpers, err);
    if (!session->has_loaded_helpers)
        hint_at_old_driver(session, err);
    return session->has_loaded_helpers;
}

static bool open_python(struct session *session, const struct workload *workloads, size_t count,
                        struct caller *partner, struct error *err)
{
    python_reference_free(session->python);
    session->python = NULL;
    bool is_needed = false;
    for (size_t i = 0; i < count; i++)
        is_needed |= workloads[i].python.path != NULL;
    if (!is_needed)
        return true;
    const struct python_setup setup = {
        session->context, workloads, count, session->settings.timeout_ns, {tick, session}};
    session->python = python_reference_new(&setup, &partner->reference_data, err);
    partner->reference = (struct reference_function){python_reference_call, session->python};
    return session->python != NULL;
}

bool session_load(struct session *session, struct workload *workloads, size_t count,
                  struct data_request timing_data, struct arena *arena, struct result *failure,
                  struct load_reply *reply, struct error *err)
{
    struct caller partner = session->caller ? *session->caller : (struct caller){0};
    if (!open_python(session, workloads, count, &partner, err) || !session_load_helpers(session, err))
        return false;
    const struct load_request request = {workloads,
                                         count,
                                         timing_data.seed,
                                         session->settings.mode,
                                         partner.live_data,
                                         partner.reference_data,
                                         timing_data.calibrated,
                                         .has_partner = session->caller || session->python};
    worker_set_reference_function(session->worker, partner.reference);
    return worker_load(session->worker, &request, arena, failure, reply, err);
}

bool session_use_data(struct session *session, struct data_request request, struct arena *arena,
                      struct result *failure, struct texts *warnings, struct error *err)
{
    return worker_use_data(session->worker, request, arena, failure, warnings, err);
}

bool session_examine(struct session *session, struct doubt *doubts, size_t count, struct arena *arena,
                     struct result *failure, struct error *err)
{
    return worker_examine(session->worker, doubts, count, arena, failure, err);
}

bool session_check(struct session *session, const struct trial_request *request, struct arena *arena,
                   struct result *result, struct texts *changed, struct error *err)
{
    return worker_trial(session->worker, request, arena, result, changed, err);
}

bool session_launch_under(struct session *session, struct texts launcher, uint64_t timeout_ns,
                          const struct bare_request *requests, size_t count, struct arena *arena,
                          struct result *result, struct error *err)
{
    struct worker *worker =
        worker_new(session->context, session->settings.device, MAX(timeout_ns, session->settings.timeout_ns),
                   (struct ticker){tick, session});
    worker_set_launcher(worker, launcher);
    *result = (struct result){0};
    bool ok =
        worker_open(worker, &(struct target){0}, err) && worker_load_helpers(worker, &session->helpers, err);
    for (size_t i = 0; ok && result->outcome == OUTCOME_OK && i < count; i++)
        ok = worker_launch_bare(worker, &requests[i], arena, result, err);
    worker_free(worker);
    return ok;
}

/* Compiles those that have their bit in `units`. They last until the compilation is released. */
static bool compile_tensor_kernels(struct session *session, uint32_t units, struct compilation *compilation,
                                   struct tensor_kernels *kernels, struct error *err)
{
    struct plan *plans = session->tensor_plans;
    for (enum math_unit unit = FIRST_TENSOR_UNIT; unit < MATH_UNIT_COUNT; unit++) {
        if (!(units >> unit & 1))
            continue;
        if (!plans[unit].unit_count)
            plans[unit] = helpers_tensor_plan(session->target.arch, unit, &session->arena);
        compilation_add_plan(compilation, session->pool, &plans[unit]);
    }
    if (!session_wait_for(session, compilation, err))
        return false;
    for (enum math_unit unit = FIRST_TENSOR_UNIT; unit < MATH_UNIT_COUNT; unit++)
        kernels->images[unit] =
            units >> unit & 1 && plans[unit].images[0]->built ? plans[unit].images[0] : NULL;
    return true;
}

bool session_race(struct session *session, const struct race_request *request, struct arena *arena,
                  struct race_reply *reply, struct race_failure *failure, struct error *err)
{
    struct race_request completed = *request;
    struct compilation compilation = {0};
    uint32_t units = 0;
    for (size_t i = 0; i < request->count; i++)
        units |= 1U << request->racers[i].unit;
    bool ok = compile_tensor_kernels(session, units, &compilation, &completed.tensor_kernels, err) &&
              worker_race(session->worker, &completed, arena, reply, failure, err);
    compilation_release(&compilation, session->pool);
    return ok;
}

bool session_watch(struct session *session, const struct plan *known, struct arena *arena,
                   struct watch_reply *reply, struct result *result, struct error *err)
{
    return worker_watch(session->worker, known, arena, reply, result, err);
}

bool session_trace(struct session *session, const struct trace_request *request, struct arena *arena,
                   struct trace *trace, struct result *result, struct error *err)
{
    return worker_trace(session->worker, request, arena, trace, result, err);
}

bool session_time_loading(struct session *session, const struct plan *plan, struct arena *arena,
                          struct load_times *times, struct result *result, struct error *err)
{
    return worker_time_loading(session->worker, plan, arena, times, result, err);
}

bool session_probe(struct session *session, bool whole, uint32_t units, struct probe *probe,
                   struct error *err)
{
    struct probe_request request = {.whole = whole};
    struct compilation compilation = {0};
    bool ok = compile_tensor_kernels(session, units, &compilation, &request.tensor_kernels, err) &&
              session_load_helpers(session, err) && worker_probe(session->worker, &request, probe, err);
    compilation_release(&compilation, session->pool);
    return ok;
}

bool session_find_power_cap(struct session *session, const struct plan *plan, struct arena *arena,
                            double *cap_watts, struct error *err)
{
    return worker_find_power_cap(session->worker, plan, arena, cap_watts, err);
}

bool session_count(struct session *session, const struct count_request *request,
                   double counters[COUNTER_COUNT], struct error *err)
{
    return worker_count(session->worker, request, counters, err);
}

bool session_time_kernels(struct session *session, const struct count_request *request, double *time_ns,
                          struct error *err)
{
    return worker_time_kernels(session->worker, request, time_ns, err);
}

bool session_find_target(const struct context *context, int device, struct target *target, struct error *err)
{
    struct session *session = session_new(context, &(struct session_settings){.device = device});
    bool ok = session_open_gpu(session, (struct texts){0}, err);
    if (ok)
        *target = *session_target(session);
    session_close(session);
    return ok;
}
