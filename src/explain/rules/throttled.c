/* NVML says that the clock is throttled. */
#include "explain/rules/rule.h"

static const double UNKNOWN_SHARE = 0.5;

double rule_throttled(const struct situation *situation, struct finding *finding)
{
    if (!situation->evidence->throttle)
        return 0;
    finding->evidence =
        arena_printf(situation->arena, "the GPU's clock is throttled by %s", situation->evidence->throttle);
    finding->advice =
        "see nvidia-smi -q -d PERFORMANCE,POWER,TEMPERATURE, and check the cooling and the power limit";
    return UNKNOWN_SHARE;
}
