/* The double-precision units are busy, whether or not the author meant to use them. */
#include "explain/rules/rule.h"

static const double BOUND = 0.6;

double rule_fp64_bound(const struct situation *situation, struct finding *finding)
{
    const struct evidence *evidence = situation->evidence;
    if (situation->fp64_share < BOUND)
        return 0;
    finding->evidence = arena_printf(
        situation->arena, "the FP64 units are %.0f%% busy, and on this GPU FP32 is %.0f times as fast",
        100 * situation->fp64_share,
        evidence->probe->flops_per_ns[MATH_FLOAT32] / evidence->probe->flops_per_ns[MATH_FLOAT64]);
    finding->advice = evidence->is_double ? "use float32 where it is accurate enough"
                                          : "no output is float64: look for constants such as 0.5 that "
                                            "should be 0.5f, and for double variables";
    return situation->fp64_share;
}
