#include "explain/rules/situation.h"

#include <math.h>

static double share_at(double amount, double per_ns, double time_ns)
{
    return per_ns > 0 ? amount / per_ns / time_ns : 0;
}

double situation_traffic_share(const struct situation *situation, double sectors)
{
    const struct evidence *evidence = situation->evidence;
    return fmin(situation->headroom,
                share_at(SECTOR_BYTES * sectors, evidence->copy_bytes_per_ns, evidence->time_ns));
}

static double fp64_flops(const struct evidence *evidence)
{
    /* Any FP64 instruction takes as long as a multiply-add, which is two operations for each thread. */
    if (evidence->counters)
        return 2 * WARP_THREADS * evidence->counters[COUNTER_FP64_INSTRUCTIONS];
    return evidence->unit == MATH_FLOAT64 ? evidence->flops : 0;
}

static double resident_blocks(const struct evidence *evidence, double block_threads)
{
    double resident_threads = evidence->occupancy * (double)evidence->target->max_sm_threads;
    double block_warps = fmax(1, ceil(block_threads / WARP_THREADS));
    return fmax(1, round(resident_threads / (WARP_THREADS * block_warps)));
}

/* The time without -G, less what the nearest ceiling accounts for. Rules that look for waste claim no more
 * than this, so nothing is blamed in a kernel that already runs at a ceiling. */
static double headroom(const struct situation *situation)
{
    const struct evidence *evidence = situation->evidence;
    if (situation->is_tiny)
        return 0;
    double optimised_share = evidence->optimised_ns > 0 ? evidence->optimised_ns / evidence->time_ns : 1;
    double floor_share = evidence->probe->floor_ns / evidence->time_ns;
    double explained =
        fmax(fmax(situation->memory_share, situation->fp32_share), fmax(situation->fp64_share, floor_share));
    return fmax(0, optimised_share - fmax(explained, situation->tensor_share));
}

struct situation situation_of(const struct evidence *evidence, struct arena *arena)
{
    const struct launch *launch = &evidence->launch;
    const struct probe *probe = evidence->probe;
    double time_ns = evidence->time_ns;
    double threads = (double)dimensions_volume(launch->block);
    struct situation situation = {
        .evidence = evidence,
        .arena = arena,
        .blocks = (double)launch->grid[0] * (double)launch->grid[1] * (double)launch->grid[2],
        .block_threads = threads,
        .resident_blocks = resident_blocks(evidence, threads),
        .sm_cycles = (double)(evidence->target->sms * evidence->target->clock_khz) * time_ns / 1e6,
        .memory_share = share_at(evidence->bytes, evidence->copy_bytes_per_ns, time_ns),
        .fp32_share = share_at(evidence->unit == MATH_FLOAT32 ? evidence->flops : 0,
                               probe->flops_per_ns[MATH_FLOAT32], time_ns),
        .fp64_share = share_at(fp64_flops(evidence), probe->flops_per_ns[MATH_FLOAT64], time_ns),
        .tensor_share = share_at(math_unit_is_tensor(evidence->unit) ? evidence->flops : 0,
                                 probe->flops_per_ns[evidence->unit], time_ns),
        .is_tiny = time_ns - probe->floor_ns < probe->queueing_ns,
    };
    if (evidence->counters && situation.sm_cycles > 0)
        situation.issue_share = evidence->counters[COUNTER_INSTRUCTIONS] / (4 * situation.sm_cycles);
    situation.headroom = headroom(&situation);
    return situation;
}
