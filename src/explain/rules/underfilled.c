/* Too few blocks or threads for the GPU, or a last wave that leaves most of it idle. */
#include "explain/rules/rules.h"

#include <math.h>

static const double ENOUGH_THREADS = 0.25; /* of the GPU's slots */

double rule_underfilled(const struct situation *situation, struct finding *finding)
{
    const struct target *target = situation->evidence->target;
    double sms = (double)target->sms, blocks = situation->blocks,
           waves = blocks / (sms * situation->resident_blocks);
    double filled = blocks * situation->block_threads / (sms * (double)target->max_sm_threads);
    const char *launch = arena_printf(situation->arena, "%.0f block%s of %.0f threads", blocks,
                                      plural((uint64_t)blocks), situation->block_threads);
    double idle = 1 - blocks / sms / ceil(blocks / sms), thin = waves <= 1 ? 1 - filled / ENOUGH_THREADS : 0;
    finding->advice = "split the work over more blocks, with less for each thread";
    if (blocks < sms && idle >= thin / 2) {
        finding->evidence = arena_printf(situation->arena, "%s use%s %.0f of %.0f SMs", launch,
                                         blocks == 1 ? "s" : "", blocks, sms);
        return fmin(idle, situation->headroom);
    }
    if (thin / 2 > idle) {
        finding->evidence = arena_printf(situation->arena,
                                         "%s fill %.0f%% of the GPU's thread slots, too few to hide latency",
                                         launch, 100 * filled);
        return thin / 2 * situation->headroom;
    }
    finding->evidence = arena_printf(
        situation->arena, "%s make %.2f for each of %.0f SMs, so %.0f%% of the SMs are idle in the last wave",
        launch, blocks / sms, sms, 100 * (ceil(blocks / sms) - blocks / sms));
    finding->advice = "make the grid a multiple of the SM count, or the blocks much smaller";
    return fmin(idle, situation->headroom);
}
