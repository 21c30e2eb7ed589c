/* Too few blocks or threads for the GPU, or a last wave that leaves most of it idle. */
#include "explain/rules/rule.h"

#include <math.h>

static const double ENOUGH_THREADS = 0.25; /* of the GPU's slots */

/* Weighs two kinds of waste, and reports the larger: SMs that have no block, and SMs that have too few
 * threads to hide latency. The second counts half, because those SMs still do some work. */
double rule_underfilled(const struct situation *situation, struct finding *finding)
{
    const struct target *target = situation->evidence->target;
    double sms = (double)target->sms, blocks = situation->blocks;
    double blocks_per_sm = blocks / sms;
    double filled = blocks * situation->block_threads / (sms * (double)target->max_sm_threads);
    bool is_one_wave = blocks <= sms * situation->resident_blocks;
    double idle_sms = 1 - blocks_per_sm / ceil(blocks_per_sm);
    double missing_threads = is_one_wave ? (1 - filled / ENOUGH_THREADS) / 2 : 0;

    const char *launch = arena_printf(situation->arena, "%.0f block%s of %.0f threads", blocks,
                                      plural((uint64_t)blocks), situation->block_threads);
    finding->advice = "split the work over more blocks, with less work per thread";
    if (missing_threads > idle_sms) {
        finding->evidence = arena_printf(situation->arena,
                                         "%s fill %.0f%% of the GPU's thread slots, too few to hide latency",
                                         launch, 100 * filled);
        return missing_threads * situation->headroom;
    }
    if (blocks < sms) {
        finding->evidence = arena_printf(situation->arena, "%s use%s %.0f of %.0f SMs", launch,
                                         blocks == 1 ? "s" : "", blocks, sms);
    } else {
        finding->evidence = arena_printf(
            situation->arena,
            "%s on %.0f SMs is %.2f blocks per SM, so %.0f%% of the SMs are idle in the last wave", launch,
            sms, blocks_per_sm, 100 * (ceil(blocks_per_sm) - blocks_per_sm));
        finding->advice = "make the grid a multiple of the SM count, or the blocks much smaller";
    }
    return fmin(idle_sms, situation->headroom);
}
