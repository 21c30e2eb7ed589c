#include "api/live_tuning.h"

#include "api/binding.h"
#include "api/current.h"
#include "api/pointer_types.h"
#include "api/result.h"
#include "api/sharing.h"
#include "base/c_locale.h"
#include "base/clock.h"
#include "report/progress.h"

#include <pthread.h>

enum { REPORT_INTERVAL_MS = 40 };

/* Two tunings would spoil each other's times. It is recursive, as a reference may call another tuned kernel.
 */
static pthread_mutex_t one_at_a_time = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

struct live_tuning {
    gputune_kernel *kernel;
    const struct live_request *request;
    struct arena arena;
    struct context context;
    struct tune_settings settings;
    const struct target *callers_gpu; /* null if the data is on the host */
    uint64_t started_ns, next_report_ns;
    struct spec *spec;
    struct store *store;
    struct session *session;
    struct tuning *tuning;
    struct sharing sharing;
};

static void tell(struct live_tuning *live, double fraction, const char *text)
{
    const struct live_request *request = live->request;
    if (request->progress && !live->context.cancellation && request->progress(request->user, fraction, text))
        context_cancel(&live->context, 1);
}

static void report_progress(void *listener, const struct progress *progress)
{
    struct live_tuning *live = listener;
    struct buf text = {0};
    if (clock_ns() < live->next_report_ns)
        return;
    progress_describe(progress, &text);
    tell(live, progress->phase == PHASE_FINAL ? 1 : progress->fraction, text.data);
    buf_free(&text);
    live->next_report_ns = clock_ns() + REPORT_INTERVAL_MS * MILLISECOND_NS;
}

static bool wait_for_turn(struct live_tuning *live, struct error *err)
{
    while (pthread_mutex_trylock(&one_at_a_time) != 0) {
        tell(live, 0, "waiting for another tuning");
        if (!context_check(&live->context, err))
            return false;
        clock_sleep(REPORT_INTERVAL_MS * MILLISECOND_NS);
    }
    return true;
}

/* The worker numbers the GPUs by the environment as it is now, and the caller did so when it started CUDA. */
static bool check_same_gpu(const struct live_tuning *live, struct error *err)
{
    if (!live->callers_gpu || text_equal(live->callers_gpu->uuid, session_target(live->session)->uuid))
        return true;
    error_write(err, ERROR_MACHINE, "the worker's GPU %d is not the one that holds the data",
                live->settings.session.device);
    return error_hint(err, "do not change CUDA_VISIBLE_DEVICES or CUDA_DEVICE_ORDER once CUDA has started");
}

static bool open_session(struct live_tuning *live, struct error *err)
{
    live->spec = kernel_copy_spec(live->kernel, err);
    if (!live->spec || !binding_apply(live->spec, live->kernel, live->request->call, err) ||
        !kernel_make_context(live->kernel, &live->context, &live->arena, err))
        return false;
    live->session = session_open(&live->context, &live->settings.session, live->spec, err);
    if (!live->session || !check_same_gpu(live, err))
        return false;
    live->store = store_open(live->kernel->db, STORE_WRITE, err);
    return live->store != NULL;
}

static bool search(struct live_tuning *live, struct error *err)
{
    const struct live_request *request = live->request;
    const struct tuning_request tuning = {&live->context,   &live->settings,      live->spec,
                                          live->session,    live->store,          {report_progress, live},
                                          live->started_ns, .arena = &live->arena};
    live->tuning = tuning_new(&tuning, request->call->problem, err);
    live->sharing = (struct sharing){&live->kernel->interface, request->call, live->settings.session.device,
                                     request->reference, .user = request->user};
    if (!live->tuning)
        return false;
    const struct instance *instance = tuning_instance(live->tuning);
    if (!pointer_types_confirm(&live->context, live->session, instance, &live->arena,
                               &tuning_run(live->tuning)->warnings, err) ||
        !sharing_open(&live->sharing, instance->workloads, err))
        return false;
    session_set_caller(live->session, &live->sharing.caller);
    return tuning_search(live->tuning, err) && tuning_conclude(live->tuning, (struct shard){0}, err);
}

static bool check_winner(struct live_tuning *live, const gputune_result *result, struct error *err)
{
    const struct run *run = tuning_run(live->tuning);
    if (result->parameters)
        return true;
    error_write(err, ERROR_ANSWER, "no variant of %s passed", run->task.space);
    const struct trial *first = run->trials.items;
    if (!run->trials.count || !first->result.reason)
        return false;
    return error_hint(err, "with %s (%s): %s",
                      values_format(&live->arena, &run->trials.parameter_names, first->values, " "),
                      outcome_name(first->result.outcome), first->result.reason);
}

static bool run(struct live_tuning *live, gputune_result **result, struct error *err)
{
    live->started_ns = clock_ns();
    bool ok = open_session(live, err) && search(live, err);
    if (ok)
        *result = result_of_run(tuning_run(live->tuning));
    ok = ok && check_winner(live, *result, err);
    tuning_stop(live->tuning);
    session_close(live->session);
    sharing_close(&live->sharing);
    tuning_free(live->tuning);
    store_close(live->store);
    spec_free(live->spec);
    launcher_forget(live->kernel->launcher);
    return ok;
}

static bool run_if_needed(struct live_tuning *live, gputune_result **result, struct error *err)
{
    gputune_kernel *kernel = live->kernel;
    bool is_needed = true;
    if (kernel->is_tuning)
        return error_set(err, ERROR_INPUT, "%s cannot be tuned from within its own reference",
                         kernel->spec->name);
    if (live->request->only_if_needed &&
        !launcher_look_up(kernel->launcher, live->request->call, &is_needed, err))
        return false;
    kernel->is_tuning = true;
    const bool ok = !is_needed || run(live, result, err);
    kernel->is_tuning = false;
    return ok;
}

static bool check_not_recording(const struct live_tuning *live, struct error *err)
{
    if (!current_is_recording(live->request->call->stream))
        return true;
    error_write(err, ERROR_INPUT, "%s cannot be tuned while a CUDA graph is being captured",
                live->kernel->spec->name);
    return error_hint(err, "call it once with these sizes before the capture");
}

static bool take_turn(struct live_tuning *live, gputune_result **result, struct error *err)
{
    if (!wait_for_turn(live, err))
        return false;
    const locale_t locale = c_locale_enter();
    const bool ok = run_if_needed(live, result, err);
    c_locale_leave(locale);
    pthread_mutex_unlock(&one_at_a_time);
    arena_free(&live->arena);
    return ok;
}

bool live_tune(gputune_kernel *kernel, const struct live_request *request, gputune_result **result,
               struct error *err)
{
    struct live_tuning live = {kernel, request, .settings = kernel->settings};
    struct current current;
    *result = NULL;
    if (request->call->is_on_host)
        return take_turn(&live, result, err);
    if (!current_enter(&current, request->call->device, err))
        return false;
    live.settings.session.device = current.device;
    live.callers_gpu = current_target(&current, err);
    const bool ok = live.callers_gpu && check_not_recording(&live, err) && take_turn(&live, result, err);
    current_leave(&current);
    return ok;
}
