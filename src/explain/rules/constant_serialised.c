/* Constant memory serves a warp one word at a time, so lanes that want different words take turns. */
#include "explain/rules/rule.h"

#include <math.h>

static const double CYCLES_PER_REPLAY = 2;

double rule_constant_serialised(const struct situation *situation, struct finding *finding)
{
    const double *counters = situation->evidence->counters;
    if (!counters || situation->sm_cycles <= 0 || !(counters[COUNTER_CONSTANT_REPLAYS] > 0))
        return 0;
    double share = fmin(1, CYCLES_PER_REPLAY * counters[COUNTER_CONSTANT_REPLAYS] / situation->sm_cycles);
    finding->evidence =
        arena_printf(situation->arena,
                     "lanes of a warp read different words of constant memory, so reads are repeated %.3g "
                     "times, which takes about %.0f%% of the SMs' cycles",
                     counters[COUNTER_CONSTANT_REPLAYS], 100 * share);
    finding->advice =
        "keep a table that lanes index differently in shared or global memory, and not in __constant__ "
        "memory or a kernel's arguments";
    return fmin(share, situation->headroom);
}
