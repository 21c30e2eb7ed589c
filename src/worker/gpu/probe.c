/* Measures a GPU's ceilings. */
#include "base/clock.h"
#include "base/stats.h"
#include "worker/gpu/peaks.h"
#include "worker/gpu/runner.h"

#include <stdlib.h>
#include <string.h>

enum { SAMPLES = 9, LATENCY_SAMPLES = 201, QUEUED_LAUNCHES = 5000, PASSES = 200, TRANSFER_BYTES = 64 << 20 };

static bool median_time(struct gpu *gpu, struct subject subject, double *time_ns)
{
    double samples[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++)
        if (!timing_sample(gpu, &subject, &samples[i]))
            return false;
    *time_ns = estimate_median(samples, SAMPLES).median;
    return true;
}

static bool measure_rate(struct gpu *gpu, struct subject subject, double amount, double floor_ns,
                         double *per_ns)
{
    double time_ns = 0;
    bool ok = median_time(gpu, subject, &time_ns);
    *per_ns = time_ns > floor_ns ? amount / (time_ns - floor_ns) : 0;
    return ok;
}

static bool measure_arithmetic(struct gpu *gpu, const struct tensor_kernels *kernels, struct probe *probe)
{
    bool ok = median_time(gpu, (struct subject){.kind = SUBJECT_ARITHMETIC}, &probe->floor_ns);
    for (enum math_unit unit = MATH_FLOAT32; ok && unit < MATH_UNIT_COUNT; unit++) {
        struct peak_work work;
        ok = peak_work_load(gpu, unit, kernels, &work) &&
             (work.flops <= 0 ||
              measure_rate(gpu, work.subject, work.flops, probe->floor_ns, &probe->flops_per_ns[unit]));
    }
    return ok;
}

/* By the host's clock, and so with no message to the parent inside the interval. */
static bool finish(struct gpu *gpu, uint64_t start, double *time_ns)
{
    CUresult status = driver.cuStreamSynchronize(gpu->stream);
    *time_ns = (double)(clock_ns() - start);
    return gpu_check(gpu, status, "waiting");
}

static bool time_launches(struct gpu *gpu, int count, double *each_ns)
{
    uint64_t start = clock_ns();
    for (int i = 0; i < count; i++)
        if (!gpu_queue_helper(gpu, KERNEL_ARITHMETIC, &(struct arithmetic_args){0}, 1))
            return false;
    bool ok = finish(gpu, start, each_ns);
    *each_ns /= count;
    return ok;
}

static bool measure_launches(struct gpu *gpu, struct probe *probe)
{
    double samples[LATENCY_SAMPLES];
    for (size_t i = 0; i < LATENCY_SAMPLES; i++)
        if (!time_launches(gpu, 1, &samples[i]))
            return false;
    probe->launch_ns = estimate_median(samples, LATENCY_SAMPLES).median;
    return time_launches(gpu, QUEUED_LAUNCHES, &probe->queueing_ns);
}

static bool measure_transfer(struct gpu *gpu, void *host, uint64_t bytes, bool upwards, double *per_ns)
{
    double samples[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++) {
        uint64_t start = clock_ns();
        CUresult status = upwards ? driver.cuMemcpyHtoDAsync(gpu->copy_to.address, host, bytes, gpu->stream)
                                  : driver.cuMemcpyDtoHAsync(host, gpu->copy_to.address, bytes, gpu->stream);
        if (!gpu_check(gpu, status, "a copy") || !finish(gpu, start, &samples[i]))
            return false;
    }
    *per_ns = (double)bytes / estimate_median(samples, SAMPLES).median;
    return true;
}

static bool measure_transfers(struct gpu *gpu, uint64_t bytes, struct probe *probe)
{
    void *hosts[2] = {memset(memory_new(bytes, 1), 1, bytes), NULL};
    bool ok = gpu_check(gpu, driver.cuMemHostAlloc(&hosts[1], bytes, 0), "pinning memory");
    for (size_t i = 0; ok && i < COUNT_OF(hosts); i++)
        ok = measure_transfer(gpu, hosts[i], bytes, false, &probe->download_bytes_per_ns[i]) &&
             measure_transfer(gpu, hosts[i], bytes, true, &probe->upload_bytes_per_ns[i]);
    free(hosts[0]);
    if (hosts[1])
        driver.cuMemFreeHost(hosts[1]);
    return ok;
}

static bool measure_memory(struct gpu *gpu, struct probe *probe)
{
    uint64_t bytes = timing_reserve_copy(gpu, MIN(COPY_BYTES_LIMIT, gpu_free_bytes() / 4 / 256 * 256));
    if (!bytes)
        return error_set(&gpu->err, ERROR_MACHINE, "out of GPU memory: %s is free on %s",
                         format_bytes(gpu_free_bytes()).text, gpu->target.name);
    /* A quarter of the cache, as some GPUs keep two copies of each line. */
    const struct subject reread = {
        .kind = SUBJECT_REREAD, .bytes = MIN(bytes, (uint64_t)gpu->target.l2_bytes / 4), .passes = PASSES};
    return measure_rate(gpu, (struct subject){.kind = SUBJECT_COPY, .bytes = bytes}, 2 * (double)bytes, 0,
                        &probe->copy_bytes_per_ns) &&
           measure_rate(gpu, reread, (double)reread.bytes * PASSES, probe->floor_ns,
                        &probe->l2_bytes_per_ns) &&
           measure_transfers(gpu, MIN(bytes, TRANSFER_BYTES), probe);
}

bool probe_gpu(struct gpu *gpu, const struct probe_request *request, struct probe *probe)
{
    bool was_warm = gpu->warm_l2;
    gpu->warm_l2 = true;
    bool ok = timing_warm_up(gpu) && measure_arithmetic(gpu, &request->tensor_kernels, probe) &&
              measure_launches(gpu, probe) && (!request->whole || measure_memory(gpu, probe));
    gpu->warm_l2 = was_warm;
    return ok;
}
