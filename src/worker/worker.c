#include "worker/worker.h"

#include "base/clock.h"
#include "base/process.h"
#include "worker/protocol.h"

#include <stdlib.h>
#include <string.h>

enum { POLL_MILLISECONDS = 50, HOUSEKEEPING_LIMIT_S = 180, LAUNCHER_LIMIT_S = 20, TRIES_IF_KILLED = 3 };

struct worker {
    const struct context *context;
    int device;
    uint64_t timeout_ns;
    struct ticker ticker;
    struct texts environment, launcher;
    struct child child;
    struct buf helpers, load;       /* the requests that a new process needs; empty until made */
    struct shared_memory shared[2]; /* of that load */
    struct reference_function function;
    struct data_request loaded, in_use; /* what loading leaves in use, and what is in use now */
    bool has_data;
    struct buf message;
};

/* One request's outcome. `rest` reads what follows the verdict, until the next request. */
struct exchange {
    struct arena *arena;
    struct verdict verdict;
    struct wire rest;
    bool was_killed; /* from outside, as by the OOM killer */
};

struct worker *worker_new(const struct context *context, int device, uint64_t timeout_ns,
                          struct ticker ticker)
{
    struct worker *worker = memory_new(1, sizeof *worker);
    *worker =
        (struct worker){.context = context, .device = device, .timeout_ns = timeout_ns, .ticker = ticker};
    return worker;
}

void worker_set_environment(struct worker *worker, struct texts environment)
{
    worker->environment = environment;
}

void worker_set_launcher(struct worker *worker, struct texts launcher)
{
    worker->launcher = launcher;
}

void worker_set_reference_function(struct worker *worker, struct reference_function function)
{
    worker->function = function;
}

/* A launcher may have a report to write. */
static void stop(struct worker *worker)
{
    if (worker->launcher.count)
        child_dismiss(&worker->child, LAUNCHER_LIMIT_S * SECOND_NS);
    child_stop(&worker->child);
}

void worker_free(struct worker *worker)
{
    if (!worker)
        return;
    stop(worker);
    buf_free(&worker->helpers);
    buf_free(&worker->load);
    buf_free(&worker->message);
    free(worker);
}

static uint64_t time_limit_ns(const struct worker *worker, const struct beat *beat)
{
    if (!beat->runs_users_code)
        return HOUSEKEEPING_LIMIT_S * SECOND_NS;
    return beat->patience_ns ? MIN(beat->patience_ns, worker->timeout_ns) : worker->timeout_ns;
}

static bool blame_silence(struct worker *worker, const struct beat *beat, bool late,
                          struct exchange *exchange, struct error *err)
{
    struct short_text ending = child_stop(&worker->child);
    struct result *result = &exchange->verdict.result;
    const char *stage = beat->stage[0] ? arena_printf(exchange->arena, "%s: ", beat->stage) : "";
    exchange->verdict.subject = beat->subject;
    if (late && !beat->runs_users_code)
        return error_set(err, ERROR_MACHINE, "the GPU driver has not answered for %d s",
                         HOUSEKEEPING_LIMIT_S);
    if (late) {
        result->metrics[METRIC_TIME_LIMIT_NS] = (double)worker->timeout_ns;
        result_write_failure(result, exchange->arena, OUTCOME_TIMED_OUT, "%sstill running after %s", stage,
                             format_duration((double)time_limit_ns(worker, beat)).text);
    } else {
        exchange->was_killed = result->disturbed = worker->child.was_killed && !worker->launcher.count;
        result_write_failure(
            result, exchange->arena, OUTCOME_CRASHED, "%sthe GPU process died (%s)%s", stage, ending.text,
            exchange->was_killed ? ", killed from outside; the host may be out of memory" : "");
    }
    return context_check(worker->context, err);
}

static bool answer_call(struct worker *worker, struct arena *arena, struct error *err)
{
    struct result result = {0};
    size_t size = 0;
    memcpy(&size, worker->message.data, sizeof size);
    if (!worker->function.call(worker->function.self, size, arena, &result, err)) {
        stop(worker);
        return false;
    }
    struct wire out = {0};
    wire_result(&out, &result);
    channel_send(worker->child.channel, MESSAGE_REPLY, &out.out);
    buf_free(&out.out);
    return true;
}

static bool await_reply(struct worker *worker, struct exchange *exchange, struct error *err)
{
    struct beat beat = {0};
    uint64_t heard_ns = clock_ns();
    for (uint32_t kind = MESSAGE_BEAT; kind != MESSAGE_REPLY;) {
        if (!context_check(worker->context, err))
            return false;
        if (worker->ticker.tick)
            worker->ticker.tick(worker->ticker.listener);
        if (!channel_wait(worker->child.channel, POLL_MILLISECONDS)) {
            /* This process may itself have been stopped for a while. */
            if (clock_ns() - heard_ns > time_limit_ns(worker, &beat) &&
                !channel_wait(worker->child.channel, 0))
                return blame_silence(worker, &beat, true, exchange, err);
        } else if (!channel_receive(worker->child.channel, &kind, &worker->message)) {
            return blame_silence(worker, &beat, false, exchange, err);
        } else if (kind == MESSAGE_BEAT) {
            memcpy(&beat, worker->message.data, sizeof beat);
            heard_ns = clock_ns();
        } else if (kind == MESSAGE_CALL) {
            if (!answer_call(worker, exchange->arena, err))
                return false;
            heard_ns = clock_ns();
        }
    }
    exchange->rest = wire_reader(worker->message.data, worker->message.size, exchange->arena);
    wire_verdict(&exchange->rest, &exchange->verdict);
    if (exchange->verdict.broken)
        stop(worker);
    if (exchange->verdict.failed)
        *err = exchange->verdict.err;
    return !exchange->verdict.failed;
}

static bool ask(struct worker *worker, enum message_kind kind, const struct buf *request,
                struct exchange *exchange, struct error *err)
{
    exchange->verdict.result = (struct result){0};
    exchange->was_killed = false;
    channel_send(worker->child.channel, kind, request); /* a dead worker shows when its reply is read */
    for (size_t i = 0; kind == REQUEST_LOAD && i < COUNT_OF(worker->shared); i++)
        if (worker->shared[i].bytes)
            channel_send_descriptor(worker->child.channel, worker->shared[i].descriptor);
    return await_reply(worker, exchange, err);
}

/* For requests that run no code of the user's, or code that has run well before. */
static bool demand(struct worker *worker, enum message_kind kind, const struct buf *request,
                   struct exchange *exchange, struct error *err)
{
    return ask(worker, kind, request, exchange, err) &&
           (exchange->verdict.result.outcome == OUTCOME_OK ||
            error_set(err, ERROR_MACHINE, "cannot %s: %s",
                      kind == REQUEST_LOAD || kind == REQUEST_DATA ? "run the reference again"
                                                                   : "start the GPU",
                      exchange->verdict.result.reason));
}

static bool start(struct worker *worker, enum message_kind kind, struct exchange *exchange, struct error *err)
{
    const struct buf device = {.data = (char *)&worker->device, .size = sizeof worker->device};
    return child_start_under(&worker->child, &worker->launcher, worker->context->helper_path, WORKER_ROLE,
                             &worker->environment, err) &&
           demand(worker, kind, &device, exchange, err);
}

static bool revive_once(struct worker *worker, struct exchange *exchange, struct error *err)
{
    return start(worker, REQUEST_OPEN, exchange, err) &&
           (!worker->helpers.size || demand(worker, REQUEST_HELPERS, &worker->helpers, exchange, err)) &&
           (!worker->load.size || demand(worker, REQUEST_LOAD, &worker->load, exchange, err));
}

static bool revive(struct worker *worker, struct error *err)
{
    if (worker->child.pid)
        return true;
    struct arena arena = {0};
    struct exchange exchange = {.arena = &arena};
    bool ok = revive_once(worker, &exchange, err);
    for (int tries = 1; !ok && exchange.was_killed && tries < TRIES_IF_KILLED; tries++)
        ok = revive_once(worker, &exchange, err);
    worker->in_use = worker->loaded;
    worker->has_data = ok && worker->load.size;
    arena_free(&arena);
    return ok;
}

/* Brings a new process to the data that the last one was using. */
static bool revive_with_data(struct worker *worker, struct exchange *exchange, struct error *err)
{
    struct data_request wanted = worker->in_use;
    bool had_data = worker->has_data && worker->load.size;
    if (!revive(worker, err))
        return false;
    if (!had_data)
        return true;
    struct wire out = {0};
    wire_data_request(&out, &wanted);
    worker->in_use = wanted;
    bool ok = demand(worker, REQUEST_DATA, &out.out, exchange, err);
    buf_free(&out.out);
    return ok;
}

/* A process that is killed from outside says nothing of the code that it ran, so that is run again. */
static bool ask_until_answered(struct worker *worker, enum message_kind kind, const struct buf *request,
                               struct exchange *exchange, struct error *err)
{
    bool ok = revive(worker, err) && ask(worker, kind, request, exchange, err);
    for (int tries = 1; ok && exchange->was_killed && tries < TRIES_IF_KILLED; tries++)
        ok = revive_with_data(worker, exchange, err) && ask(worker, kind, request, exchange, err);
    return ok;
}

bool worker_list_devices(const struct context *context, struct arena *arena, struct target **targets,
                         size_t *count, struct error *err)
{
    struct worker *worker = worker_new(context, 0, 0, (struct ticker){0});
    struct exchange exchange = {.arena = arena};
    bool ok = start(worker, REQUEST_DEVICES, &exchange, err);
    if (ok)
        wire_targets(&exchange.rest, targets, count);
    worker_free(worker);
    return ok;
}

bool worker_open(struct worker *worker, struct target *target, struct error *err)
{
    struct arena arena = {0};
    struct exchange exchange = {.arena = &arena};
    bool ok = start(worker, REQUEST_OPEN, &exchange, err);
    if (ok)
        WIRE(&exchange.rest, *target);
    arena_free(&arena);
    return ok;
}

bool worker_load_helpers(struct worker *worker, const struct plan *helpers, struct error *err)
{
    struct arena arena = {0};
    struct exchange exchange = {.arena = &arena};
    struct wire request = {0};
    wire_plan(&request, (struct plan *)helpers);
    worker->helpers = request.out;
    bool ok = demand(worker, REQUEST_HELPERS, &worker->helpers, &exchange, err) ||
              (exchange.was_killed && revive(worker, err));
    arena_free(&arena);
    return ok;
}

bool worker_load(struct worker *worker, const struct load_request *request, struct arena *arena,
                 struct result *result, struct load_reply *reply, struct error *err)
{
    struct exchange exchange = {.arena = arena};
    struct wire out = {0};
    wire_load_request(&out, (struct load_request *)request);
    buf_free(&worker->load);
    worker->shared[0] = request->live_data;
    worker->shared[1] = request->reference_data;
    bool ok = ask_until_answered(worker, REQUEST_LOAD, &out.out, &exchange, err);
    *result = exchange.verdict.result;
    worker->has_data = ok && result->outcome == OUTCOME_OK;
    if (worker->has_data) {
        wire_load_reply(&exchange.rest, reply);
        worker->in_use = worker->loaded =
            (struct data_request){DATA_TIMING, request->seed, request->calibrated};
        worker->load = out.out;
    } else {
        buf_free(&out.out);
    }
    return ok;
}

/* Frees the request. */
static bool attempt(struct worker *worker, enum message_kind kind, struct wire *request,
                    struct exchange *exchange, struct result *result, struct error *err)
{
    bool ok = ask_until_answered(worker, kind, &request->out, exchange, err);
    *result = exchange->verdict.result;
    buf_free(&request->out);
    return ok;
}

bool worker_use_data(struct worker *worker, struct data_request request, struct arena *arena,
                     struct result *result, struct texts *warnings, struct error *err)
{
    *result = (struct result){0};
    if (!revive(worker, err))
        return false;
    const struct data_request *now = &worker->in_use;
    if (worker->has_data && now->kind == request.kind && now->seed == request.seed &&
        now->calibrated >= request.calibrated)
        return true;
    struct wire out = {0};
    wire_data_request(&out, &request);
    struct exchange exchange = {.arena = arena};
    bool ok = attempt(worker, REQUEST_DATA, &out, &exchange, result, err);
    worker->in_use = request;
    worker->has_data = ok && result->outcome == OUTCOME_OK;
    if (worker->has_data)
        wire_texts(&exchange.rest, warnings);
    return ok;
}

bool worker_examine(struct worker *worker, struct doubt *doubts, size_t count, struct arena *arena,
                    struct result *result, struct error *err)
{
    struct exchange exchange = {.arena = arena};
    struct wire out = {0};
    wire_doubts(&out, doubts, count);
    bool ok = attempt(worker, REQUEST_DOUBTS, &out, &exchange, result, err);
    if (ok && result->outcome == OUTCOME_OK)
        wire_doubts(&exchange.rest, doubts, count);
    return ok;
}

bool worker_trial(struct worker *worker, const struct trial_request *request, struct arena *arena,
                  struct result *result, struct texts *changed, struct error *err)
{
    struct exchange exchange = {.arena = arena};
    struct wire out = {0};
    wire_trial_request(&out, (struct trial_request *)request);
    bool ok = attempt(worker, REQUEST_TRIAL, &out, &exchange, result, err);
    if (ok && changed && result->outcome == OUTCOME_OK)
        wire_texts(&exchange.rest, changed);
    return ok;
}

bool worker_trace(struct worker *worker, const struct trace_request *request, struct arena *arena,
                  struct trace *trace, struct result *result, struct error *err)
{
    struct exchange exchange = {.arena = arena};
    struct wire out = {0};
    wire_trace_request(&out, (struct trace_request *)request);
    bool ok = attempt(worker, REQUEST_TRACE, &out, &exchange, result, err);
    if (ok && result->outcome == OUTCOME_OK)
        WIRE(&exchange.rest, *trace);
    return ok;
}

bool worker_launch_bare(struct worker *worker, const struct bare_request *request, struct arena *arena,
                        struct result *result, struct error *err)
{
    struct wire out = {0};
    wire_bare_request(&out, (struct bare_request *)request);
    return attempt(worker, REQUEST_BARE, &out, &(struct exchange){.arena = arena}, result, err);
}

bool worker_race(struct worker *worker, const struct race_request *request, struct arena *arena,
                 struct race_reply *reply, struct race_failure *failure, struct error *err)
{
    struct exchange exchange = {.arena = arena};
    struct wire out = {0};
    wire_race_request(&out, (struct race_request *)request);
    bool ok = attempt(worker, REQUEST_RACE, &out, &exchange, &failure->result, err);
    failure->racer = MIN(exchange.verdict.subject, request->count - 1);
    if (ok && failure->result.outcome == OUTCOME_OK)
        wire_race_reply(&exchange.rest, reply);
    return ok;
}

bool worker_watch(struct worker *worker, const struct plan *known, struct arena *arena,
                  struct watch_reply *reply, struct result *result, struct error *err)
{
    struct exchange exchange = {.arena = arena};
    struct wire out = {0};
    wire_plan(&out, (struct plan *)known);
    bool ok = attempt(worker, REQUEST_WATCH, &out, &exchange, result, err);
    if (ok && result->outcome == OUTCOME_OK)
        wire_watch_reply(&exchange.rest, reply);
    return ok;
}

bool worker_find_power_cap(struct worker *worker, const struct plan *plan, struct arena *arena,
                           double *cap_watts, struct error *err)
{
    struct exchange exchange = {.arena = arena};
    struct result result;
    struct wire out = {0};
    wire_plan(&out, (struct plan *)plan);
    bool ok = attempt(worker, REQUEST_POWER_CAP, &out, &exchange, &result, err);
    *cap_watts = 0;
    if (ok && result.outcome == OUTCOME_OK)
        WIRE(&exchange.rest, *cap_watts);
    return ok;
}

bool worker_time_loading(struct worker *worker, const struct plan *plan, struct arena *arena,
                         struct load_times *times, struct result *result, struct error *err)
{
    struct exchange exchange = {.arena = arena};
    struct wire out = {0};
    wire_plan(&out, (struct plan *)plan);
    bool ok = attempt(worker, REQUEST_TIME_LOADING, &out, &exchange, result, err);
    if (ok && result->outcome == OUTCOME_OK)
        WIRE(&exchange.rest, *times);
    return ok;
}

/* For a reply of a fixed size, where any failure is an error. Frees the request. */
static bool fetch(struct worker *worker, enum message_kind kind, struct wire *request, void *reply,
                  size_t size, struct error *err)
{
    struct arena arena = {0};
    struct exchange exchange = {.arena = &arena};
    struct result result;
    bool ok = attempt(worker, kind, request, &exchange, &result, err) &&
              (result.outcome == OUTCOME_OK || error_set(err, ERROR_MACHINE, "%s", result.reason));
    if (ok)
        wire_bytes(&exchange.rest, reply, size);
    arena_free(&arena);
    return ok;
}

bool worker_probe(struct worker *worker, const struct probe_request *request, struct probe *probe,
                  struct error *err)
{
    struct wire out = {0};
    wire_probe_request(&out, (struct probe_request *)request);
    return fetch(worker, REQUEST_PROBE, &out, probe, sizeof *probe, err);
}

bool worker_count(struct worker *worker, const struct count_request *request, double counters[COUNTER_COUNT],
                  struct error *err)
{
    struct wire out = {0};
    wire_count_request(&out, (struct count_request *)request);
    return fetch(worker, REQUEST_COUNT, &out, counters, COUNTER_COUNT * sizeof *counters, err);
}

bool worker_time_kernels(struct worker *worker, const struct count_request *request, double *time_ns,
                         struct error *err)
{
    struct wire out = {0};
    wire_count_request(&out, (struct count_request *)request);
    return fetch(worker, REQUEST_KERNEL_TIME, &out, time_ns, sizeof *time_ns, err);
}
