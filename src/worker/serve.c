/* The worker's side: it owns the CUDA context, and answers one request at a time. */
#include "base/clock.h"
#include "base/process.h"
#include "cuda/device.h"
#include "cuda/gpu_sharing.h"
#include "worker/gpu/launch.h"
#include "worker/gpu/runner.h"
#include "worker/protocol.h"
#include "worker/worker.h"

#include <stdlib.h>
#include <unistd.h>

struct server {
    struct gpu gpu;
    struct runner *runner;
    int device;
    uint64_t context_ns;
    struct error context_failure; /* its kind is zero if there was none */
    struct arena request_arena;
};

static void send_beat(const struct gpu *gpu, bool runs_users_code)
{
    struct beat beat = {
        .runs_users_code = runs_users_code, .patience_ns = gpu->patience_ns, .subject = gpu->subject};
    text_copy(beat.stage, sizeof beat.stage, gpu->stage);
    channel_send(PARENT_CHANNEL, MESSAGE_BEAT, &(struct buf){.data = (char *)&beat, .size = sizeof beat});
}

static bool call_reference(struct gpu *gpu, size_t size)
{
    struct buf answer = {0};
    struct result result = {0};
    if (!channel_send(PARENT_CHANNEL, MESSAGE_CALL,
                      &(struct buf){.data = (char *)&size, .size = sizeof size}) ||
        !channel_receive(PARENT_CHANNEL, &(uint32_t){0}, &answer))
        _exit(EXIT_SUCCESS); /* the parent is gone */
    struct wire in = wire_reader(answer.data, answer.size, &gpu->arena);
    wire_result(&in, &result);
    buf_free(&answer);
    return result.outcome == OUTCOME_OK ||
           result_fail(&gpu->result, &gpu->arena, result.outcome, "%s", result.reason);
}

static bool serve_devices(struct server *server, struct wire *in, struct wire *out)
{
    (void)in;
    int count = 0;
    if (!driver_start(&server->gpu.err))
        return false;
    driver.cuDeviceGetCount(&count);
    struct target *targets = arena_new(&server->gpu.arena, (size_t)count, sizeof *targets);
    for (int i = 0; i < count; i++)
        if (!device_describe(i, &targets[i], &server->gpu.err))
            return false;
    wire_targets(out, &targets, &(size_t){(size_t)count});
    return true;
}

static bool serve_open(struct server *server, struct wire *in, struct wire *out)
{
    WIRE(in, server->device);
    bool ok = driver_start(&server->gpu.err) &&
              device_describe(server->device, &server->gpu.target, &server->gpu.err);
    WIRE(out, server->gpu.target);
    return ok;
}

static bool serve_helpers(struct server *server, struct wire *in, struct wire *out)
{
    (void)out;
    struct plan helpers = {0};
    wire_plan(in, &helpers);
    server->gpu.err = server->context_failure;
    if (server->gpu.err.kind || !gpu_load_helpers(&server->gpu, &helpers))
        return false;
    server->runner = runner_new(&server->gpu);
    return true;
}

static void receive_shared(struct shared_memory *kept, struct shared_memory sent)
{
    gpu_sharing_close(kept);
    *kept = sent;
    if (sent.bytes)
        kept->descriptor = channel_receive_descriptor(PARENT_CHANNEL);
}

/* No variant can write to the live data, so a new worker finds it as it was. */
static bool map_shared(struct gpu *gpu, const struct load_request *request)
{
    receive_shared(&gpu->live_data, request->live_data);
    receive_shared(&gpu->reference_data, request->reference_data);
    return (!gpu->live_data.bytes || gpu_sharing_map(&gpu->live_data, false, gpu->device, &gpu->err)) &&
           (!gpu->reference_data.bytes ||
            gpu_sharing_map(&gpu->reference_data, true, gpu->device, &gpu->err));
}

static bool serve_load(struct server *server, struct wire *in, struct wire *out)
{
    struct load_request request = {0};
    struct load_reply reply = {0};
    wire_load_request(in, &request);
    bool ok = map_shared(&server->gpu, &request) &&
              runner_load(server->runner, &request, &server->request_arena, &reply);
    wire_load_reply(out, &reply);
    return ok;
}

static bool serve_data(struct server *server, struct wire *in, struct wire *out)
{
    struct data_request request = {0};
    struct texts warnings = {0};
    wire_data_request(in, &request);
    bool ok = runner_use_data(server->runner, request, &warnings);
    wire_texts(out, &warnings);
    return ok;
}

static bool serve_doubts(struct server *server, struct wire *in, struct wire *out)
{
    size_t count = in->left / sizeof(struct doubt);
    struct doubt *doubts = arena_new(&server->gpu.arena, count, sizeof *doubts);
    wire_doubts(in, doubts, count);
    bool ok = runner_examine(server->runner, doubts);
    wire_doubts(out, doubts, count);
    return ok;
}

static bool serve_bare(struct server *server, struct wire *in, struct wire *out)
{
    (void)out;
    struct bare_request request = {0};
    wire_bare_request(in, &request);
    return launch_bare(&server->gpu, &request);
}

static bool serve_trial(struct server *server, struct wire *in, struct wire *out)
{
    struct trial_request request = {0};
    struct texts changed = {0};
    wire_trial_request(in, &request);
    bool ok = runner_trial(server->runner, &request, &changed);
    wire_texts(out, &changed);
    return ok;
}

static bool serve_race(struct server *server, struct wire *in, struct wire *out)
{
    struct race_request request = {0};
    struct race_reply reply = {0};
    wire_race_request(in, &request);
    bool ok = runner_race(server->runner, &request, &reply);
    wire_race_reply(out, &reply);
    return ok;
}

static bool serve_watch(struct server *server, struct wire *in, struct wire *out)
{
    struct plan known = {0};
    struct watch_reply reply = {0};
    wire_plan(in, &known);
    bool ok = runner_watch(server->runner, &known, &reply);
    wire_watch_reply(out, &reply);
    return ok;
}

static bool serve_time_loading(struct server *server, struct wire *in, struct wire *out)
{
    struct plan plan = {0};
    struct load_times times = {.context_ns = server->context_ns};
    wire_plan(in, &plan);
    server->gpu.err = server->context_failure;
    bool ok = !server->gpu.err.kind && time_loading(&server->gpu, &plan, &times.modules_ns);
    WIRE(out, times);
    return ok;
}

static bool serve_probe(struct server *server, struct wire *in, struct wire *out)
{
    struct probe probe = {.context_ns = (double)server->context_ns};
    struct probe_request request = {0};
    wire_probe_request(in, &request);
    bool ok = probe_gpu(&server->gpu, &request, &probe);
    WIRE(out, probe);
    return ok;
}

static bool serve_power_cap(struct server *server, struct wire *in, struct wire *out)
{
    struct plan plan = {0};
    double cap_watts = 0;
    wire_plan(in, &plan);
    bool ok = runner_find_power_cap(server->runner, &plan, &cap_watts);
    WIRE(out, cap_watts);
    return ok;
}

static bool serve_count(struct server *server, struct wire *in, struct wire *out)
{
    struct count_request request = {0};
    double counters[COUNTER_COUNT] = {0};
    wire_count_request(in, &request);
    bool ok = runner_count(server->runner, &request, counters);
    WIRE(out, counters);
    return ok;
}

static bool serve_kernel_time(struct server *server, struct wire *in, struct wire *out)
{
    struct count_request request = {0};
    double time_ns = 0;
    wire_count_request(in, &request);
    bool ok = runner_time_kernels(server->runner, &request, &time_ns);
    WIRE(out, time_ns);
    return ok;
}

static bool serve_trace(struct server *server, struct wire *in, struct wire *out)
{
    struct trace_request request = {0};
    struct trace trace = {0};
    wire_trace_request(in, &request);
    bool ok = runner_trace(server->runner, &request, &trace);
    WIRE(out, trace);
    return ok;
}

static bool reply(struct gpu *gpu, const struct buf *answer)
{
    struct verdict verdict = {gpu->err.kind != 0, gpu->broken, gpu->subject, gpu->err, gpu->result};
    if (verdict.result.outcome != OUTCOME_OK && gpu->stage[0])
        verdict.result.reason = arena_printf(&gpu->arena, "%s: %s", gpu->stage, verdict.result.reason);
    struct wire out = {0};
    wire_verdict(&out, &verdict);
    buf_add(&out.out, answer->data, answer->size);
    bool sent = channel_send(PARENT_CHANNEL, MESSAGE_REPLY, &out.out);
    buf_free(&out.out);
    return sent;
}

static bool serve(struct server *server, uint32_t kind, const struct buf *request)
{
    static bool (*const handlers[])(struct server *, struct wire *, struct wire *) = {
        [REQUEST_DEVICES] = serve_devices, [REQUEST_OPEN] = serve_open,
        [REQUEST_HELPERS] = serve_helpers, [REQUEST_LOAD] = serve_load,
        [REQUEST_DATA] = serve_data,       [REQUEST_DOUBTS] = serve_doubts,
        [REQUEST_BARE] = serve_bare,       [REQUEST_TRIAL] = serve_trial,
        [REQUEST_RACE] = serve_race,       [REQUEST_TIME_LOADING] = serve_time_loading,
        [REQUEST_PROBE] = serve_probe,     [REQUEST_COUNT] = serve_count,
        [REQUEST_WATCH] = serve_watch,     [REQUEST_KERNEL_TIME] = serve_kernel_time,
        [REQUEST_TRACE] = serve_trace,     [REQUEST_POWER_CAP] = serve_power_cap,
    };
    struct gpu *gpu = &server->gpu;
    struct wire in = wire_reader(request->data, request->size, &server->request_arena), out = {0};
    gpu->request++;
    gpu->result = (struct result){0};
    gpu->err = (struct error){0};
    gpu->patience_ns = 0;
    gpu->stage = "";
    gpu->subject = 0;
    gpu->gate_gave_up = false;
    gpu->last_launched = NULL;
    uint64_t start = clock_ns();
    bool ok = handlers[kind](server, &in, &out);
    bool sent = reply(gpu, &out.out);
    /* The parent compiles meanwhile. */
    if (kind == REQUEST_OPEN && ok && !gpu_create_context(gpu, server->device))
        server->context_failure = gpu->err;
    if (kind == REQUEST_OPEN)
        server->context_ns = clock_ns() - start;
    if (!gpu->broken)
        modules_trim(gpu);
    buf_free(&out.out);
    arena_free(&server->request_arena);
    arena_free(&gpu->arena);
    return sent;
}

void worker_serve(void)
{
    static struct server server = {.gpu.beat = send_beat, .gpu.call_reference = call_reference};
    child_follow_parent();
    /* The first would leave the gate waiting for a host that waits for it; the others would refuse cubins. */
    unsetenv("CUDA_LAUNCH_BLOCKING");
    unsetenv("CUDA_FORCE_PTX_JIT");
    unsetenv("CUDA_FORCE_JIT");
    struct buf request = {0};
    for (uint32_t kind = 0;
         channel_receive(PARENT_CHANNEL, &kind, &request) && serve(&server, kind, &request);)
        continue;
    buf_free(&request);
}
