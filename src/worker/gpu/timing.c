#include "worker/gpu/timing.h"

#include "base/clock.h"

enum {
    GATE_PATIENCE_NS = 50000000,
    GATE_ATTEMPTS = 3,
    LONGER_THAN_A_SLICE_NS = 4000000, /* the driver gives each busy context about 2 ms in turn */
    IDLE_NS = 500000000,
    WARM_UP_ROUNDS = 128,
    WARM_UP_STEADY_SAMPLES = 12,
    WARM_UP_SAMPLE_LIMIT = 1000,
    WARM_UP_LIMIT_NS = 300000000,
    ARITHMETIC_THREADS_PER_SM = 2048,
    PAUSE_FACTOR = 3,
    LONGEST_PAUSE_NS = 20000000,
    REST_NS = 300000000,
};

uint64_t timing_bytes(const struct gpu *gpu)
{
    return gpu->warm_l2 ? 0 : 2 * (uint64_t)gpu->target.l2_bytes;
}

bool timing_reserve(struct gpu *gpu)
{
    uint64_t bytes = timing_bytes(gpu);
    return gpu->sweep.bytes >= bytes ||
           (gpu_reserve(gpu, &gpu->sweep, bytes) && gpu_queue_clear(gpu, gpu->sweep.address, bytes));
}

/* It copies noise: zeros can be faster. */
uint64_t timing_reserve_copy(struct gpu *gpu, uint64_t bytes)
{
    bool filled = gpu->copy_from.bytes >= bytes;
    if (!bytes || !gpu_reserve(gpu, &gpu->copy_from, bytes) || !gpu_reserve(gpu, &gpu->copy_to, bytes))
        return 0;
    /* The fill kernel skips a guard band, which this allocation lacks. */
    struct fill_args noise = {.base = gpu->copy_from.address - GUARD_BYTES,
                              .layout = {bytes / 8 * 8, 0, 1},
                              .view = {8, 0, 1, scalar_encoding(SCALAR_UINT64)}};
    if (!filled && !gpu_queue_helper(gpu, KERNEL_FILL, &noise, bytes / 8))
        return 0;
    return bytes;
}

static uint64_t arithmetic_threads(const struct gpu *gpu, struct arithmetic_args work)
{
    return work.rounds ? (uint64_t)gpu->target.sms * ARITHMETIC_THREADS_PER_SM : 1;
}

double arithmetic_flops(const struct gpu *gpu, struct arithmetic_args work)
{
    return (double)arithmetic_threads(gpu, work) * work.rounds * FLOPS_PER_ROUND;
}

bool timing_queue_work(struct gpu *gpu, const struct subject *subject)
{
    struct reread_args reread = {gpu->copy_from.address, subject->bytes, subject->passes};
    struct arithmetic_args work = subject->work;
    work.sink = gpu->reports.address;
    if (subject->kind == SUBJECT_PROGRAM && !subject->graph)
        return program_queue_steps(gpu, subject->program);
    gpu->last_launched = subject;
    if (subject->graph)
        return gpu_check(gpu, driver.cuGraphLaunch(subject->graph, gpu->stream), "the launch of a graph");
    if (subject->kind == SUBJECT_FUNCTION)
        return subject->queue(gpu, subject);
    if (subject->kind == SUBJECT_CALL)
        return subject->call(subject->self);
    if (subject->kind == SUBJECT_COPY)
        return gpu_queue_copy(gpu, gpu->copy_to.address, gpu->copy_from.address, subject->bytes);
    if (subject->kind == SUBJECT_REREAD)
        return gpu_queue_helper(gpu, KERNEL_REREAD, &reread, reread.bytes / 16);
    return gpu_queue_helper(gpu, KERNEL_ARITHMETIC, &work, arithmetic_threads(gpu, work));
}

static bool queue_restore(struct gpu *gpu, const struct subject *subject)
{
    if (subject->kind == SUBJECT_CALL)
        return subject->restore(subject->self);
    return subject->kind != SUBJECT_PROGRAM ||
           program_queue_start(gpu, subject->program,
                               subject->is_checked ? RESTORE_ALL : RESTORE_BUT_OUTPUTS);
}

bool timing_queue_conditions(struct gpu *gpu, const struct subject *subject)
{
    const void *identity =
        subject->kind == SUBJECT_PROGRAM && !subject->graph ? (const void *)subject->program : subject;
    bool needs_warming = gpu->warm_l2 && gpu->last_launched != identity;
    if (needs_warming && !(queue_restore(gpu, subject) && timing_queue_work(gpu, subject)))
        return false;
    struct sweep_args sweep = {gpu->sweep.address, timing_bytes(gpu)};
    return queue_restore(gpu, subject) &&
           (!sweep.bytes || gpu_queue_helper(gpu, KERNEL_SWEEP, &sweep, sweep.bytes / 16));
}

/*
 * One sample queues: restore the data, flush or warm the L2 cache, the gate, an event, the work, an event.
 * The gate is a kernel that spins until the host opens it, which the host does once all the rest is queued.
 * So the work runs back to back with the events, and the host's launch overhead is not in the time.
 */
static bool sample_once(struct gpu *gpu, const struct subject *subject, float *milliseconds)
{
    struct gate_args gate = {gpu->mailbox_address + offsetof(struct mailbox, gate), GATE_PATIENCE_NS,
                             ++gpu->ticket};
    bool ok = timing_queue_conditions(gpu, subject) && gpu_queue_helper(gpu, KERNEL_GATE, &gate, 1) &&
              gpu_check(gpu, driver.cuEventRecord(gpu->started, gpu->stream), "an event") &&
              timing_queue_work(gpu, subject) &&
              gpu_check(gpu, driver.cuEventRecord(gpu->ended, gpu->stream), "an event");
    __atomic_store_n(&gpu->mailbox->gate.opened, gpu->ticket, __ATOMIC_RELEASE);
    return ok && gpu_wait(gpu, subject->kind == SUBJECT_PROGRAM) &&
           gpu_check(gpu, driver.cuEventElapsedTime(milliseconds, gpu->started, gpu->ended), "an event");
}

bool timing_sample(struct gpu *gpu, const struct subject *subject, double *time_ns)
{
    float milliseconds = 0;
    /* If the gate timed out, the host stalled while queueing, and its delay may be in the sample. */
    for (int attempt = 0; attempt < GATE_ATTEMPTS; attempt++) {
        if (!sample_once(gpu, subject, &milliseconds))
            return false;
        if (gpu->mailbox->gate.gave_up != gpu->ticket)
            break;
    }
    gpu->gate_gave_up |= gpu->mailbox->gate.gave_up == gpu->ticket;
    *time_ns = 1e6 * milliseconds;
    if (gpu->is_paced && gpu->timing != TIMING_SUSTAINED && subject->kind == SUBJECT_PROGRAM)
        clock_sleep((uint64_t)fmin(PAUSE_FACTOR * *time_ns, LONGEST_PAUSE_NS));
    gpu->last_timed_ns = clock_ns();
    return true;
}

/* A gate that is never opened spins for a known time, and sees the clock jump if the GPU turns to other work.
 */
bool timing_detect_slicing(struct gpu *gpu, bool *is_sliced)
{
    struct gate_args gate = {gpu->mailbox_address + offsetof(struct mailbox, gate), LONGER_THAN_A_SLICE_NS,
                             ++gpu->ticket};
    gpu->mailbox->gate.lost_ns = 0;
    bool ok = gpu_queue_helper(gpu, KERNEL_GATE, &gate, 1) && gpu_wait(gpu, false);
    *is_sliced = gpu->mailbox->gate.lost_ns > LONGER_THAN_A_SLICE_NS / 10;
    return ok;
}

/* An idle GPU lowers its clock. It is back up when a fixed kernel has stopped getting faster by 1%. */
bool timing_warm_up(struct gpu *gpu)
{
    const struct subject subject = {.kind = SUBJECT_ARITHMETIC, .work.rounds = WARM_UP_ROUNDS};
    const uint64_t rested_ns = clock_ns() - gpu->last_strained_ns;
    if (gpu->last_strained_ns && rested_ns < REST_NS)
        clock_sleep(REST_NS - rested_ns);
    uint64_t start = clock_ns();
    if (gpu->last_timed_ns && start - gpu->last_timed_ns < IDLE_NS)
        return true;
    double best_ns = INFINITY, time_ns = 0;
    int steady = 0;
    for (int taken = 0; taken < WARM_UP_SAMPLE_LIMIT && steady < WARM_UP_STEADY_SAMPLES; taken++) {
        if (clock_ns() - start >= WARM_UP_LIMIT_NS)
            break;
        if (!timing_sample(gpu, &subject, &time_ns))
            return false;
        if (time_ns < 0.99 * best_ns) {
            best_ns = time_ns;
            steady = 0;
        } else {
            steady++;
        }
    }
    return true;
}
