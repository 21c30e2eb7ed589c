#include "worker/gpu/steady.h"

#include "base/clock.h"
#include "cuda/nvml.h"

#include <math.h>

/* The GPU has several laps queued, so it does not run dry while a call to NVML takes its time. */
enum { LAPS_AHEAD = 4, MARK_COUNT = LAPS_AHEAD + 1, POLL_NS = 500000, MOST_PATIENCE = 4 };
static const double LAP_NS = 8e6;
/* At its cap, the GPU's clock swings by a few percent, about once a second. */
static const uint64_t CAPPED_MEASURING_NS = 1000 * MILLISECOND_NS;

struct laps {
    const struct batch *batch;
    uint32_t graphs;           /* in each */
    CUevent marks[MARK_COUNT]; /* at the ends of the latest */
    uint64_t queued, finished;
    uint64_t measured;
    double measured_ns;
};

/* When the energy counter was seen to move, and to what. */
struct move {
    uint64_t at_ns, energy_mj;
};

struct readings {
    uint64_t count, moves, energy_mj;
    struct move first, last;
    double clock_sum_mhz;
    bool is_power_capped;
};

static bool queue_laps(struct gpu *gpu, struct laps *laps)
{
    for (; laps->queued < laps->finished + LAPS_AHEAD; laps->queued++) {
        for (uint32_t i = 0; i < laps->graphs; i++)
            if (!timing_queue_work(gpu, &laps->batch->subject))
                return false;
        if (!gpu_check(gpu, driver.cuEventRecord(laps->marks[laps->queued % MARK_COUNT], gpu->stream),
                       "an event"))
            return false;
    }
    return true;
}

static bool collect_laps(struct gpu *gpu, struct laps *laps, bool measures)
{
    for (; laps->finished < laps->queued; laps->finished++) {
        CUevent end = laps->marks[laps->finished % MARK_COUNT];
        CUresult status = driver.cuEventQuery(end);
        float milliseconds = 0;
        if (status == CUDA_ERROR_NOT_READY)
            break;
        if (status == CUDA_SUCCESS && measures && laps->finished) {
            status =
                driver.cuEventElapsedTime(&milliseconds, laps->marks[(laps->finished - 1) % MARK_COUNT], end);
            laps->measured_ns += 1e6 * milliseconds;
            laps->measured++;
        }
        if (!gpu_check(gpu, status, "an event"))
            return false;
        gpu->beat(gpu, true);
    }
    return true;
}

static void take_reading(void *nvml_device, bool wants_energy, struct readings *readings)
{
    const uint64_t energy_mj = wants_energy ? nvml_energy_mj(nvml_device) : 0;
    if (readings->energy_mj && energy_mj > readings->energy_mj) {
        readings->last = (struct move){clock_ns(), energy_mj};
        readings->first = readings->moves++ ? readings->first : readings->last;
    }
    readings->energy_mj = energy_mj;
    readings->clock_sum_mhz += nvml_clock_mhz(nvml_device);
    readings->is_power_capped |= nvml_is_power_capped(nvml_device);
    readings->count++;
}

static bool has_enough(struct window_plan plan, uint64_t measuring_ns, const struct laps *laps,
                       const struct readings *readings)
{
    if (plan.is_brief)
        return readings->is_power_capped || measuring_ns >= plan.measuring_ns;
    const bool awaits_energy = readings->energy_mj && measuring_ns < MOST_PATIENCE * plan.measuring_ns &&
                               2 * (readings->last.at_ns - readings->first.at_ns) < plan.measuring_ns;
    const uint64_t least_ns = readings->is_power_capped ? CAPPED_MEASURING_NS : plan.measuring_ns;
    return laps->measured && measuring_ns >= least_ns && !awaits_energy;
}

static bool run_laps(struct gpu *gpu, struct laps *laps, void *nvml_device, struct window_plan plan,
                     struct readings *readings)
{
    const uint64_t settled_ns = clock_ns() + plan.settling_ns;
    for (bool is_done = false; !is_done || laps->finished < laps->queued; clock_sleep(POLL_NS)) {
        const uint64_t now_ns = clock_ns();
        const bool measures = now_ns >= settled_ns;
        if (!collect_laps(gpu, laps, measures) || (!is_done && !queue_laps(gpu, laps)))
            return false;
        if (measures && !is_done) {
            take_reading(nvml_device, !plan.is_brief, readings);
            is_done = has_enough(plan, now_ns - settled_ns, laps, readings);
        }
    }
    return true;
}

static struct window summarise(const struct laps *laps, const struct readings *readings)
{
    struct window window = {.clock_mhz = readings->clock_sum_mhz / (double)readings->count,
                            .is_power_capped = readings->is_power_capped};
    if (laps->measured)
        window.time_ns =
            batch_launch_ns(laps->batch, laps->measured_ns / (double)(laps->measured * laps->graphs));
    if (readings->moves > 1)
        window.watts = 1e6 * (double)(readings->last.energy_mj - readings->first.energy_mj) /
                       (double)(readings->last.at_ns - readings->first.at_ns);
    return window;
}

bool steady_run(struct gpu *gpu, const struct batch *batch, void *nvml_device, struct window_plan plan,
                struct window *window)
{
    struct laps laps = {.batch = batch};
    struct readings readings = {0};
    double graph_ns = 0;
    bool ok = timing_sample(gpu, &batch->subject, &graph_ns);
    laps.graphs = (uint32_t)fmin(ceil(LAP_NS / graph_ns), 100);
    for (size_t i = 0; ok && i < MARK_COUNT; i++)
        ok = gpu_check(gpu, driver.cuEventCreate(&laps.marks[i], CU_EVENT_DEFAULT), "an event");
    ok = ok && run_laps(gpu, &laps, nvml_device, plan, &readings);
    for (size_t i = 0; i < MARK_COUNT && laps.marks[i]; i++)
        driver.cuEventDestroy(laps.marks[i]);
    gpu->last_timed_ns = gpu->last_strained_ns = clock_ns();
    if (ok)
        *window = summarise(&laps, &readings);
    return ok;
}
