/* The tensor cores are near their peak, or near the lower one that mma.sync has on Hopper. */
#include "explain/rules/rule.h"

static const double BOUND = 0.7, BOUND_BY_WARP = 0.45;

double rule_tensor_bound(const struct situation *situation, struct finding *finding)
{
    const struct evidence *evidence = situation->evidence;
    const enum math_unit unit = evidence->unit;
    const bool lacks_wgmma =
        evidence->is_by_warp && evidence->target->arch == WGMMA_ARCH && unit != MATH_FLOAT64_TENSOR;
    if (situation->tensor_share < (lacks_wgmma ? BOUND_BY_WARP : BOUND))
        return 0;
    finding->evidence =
        arena_printf(situation->arena, "%.0f%% of the measured %s (%.0f of %.0f GFLOP/s): %s",
                     100 * situation->tensor_share, math_unit_peak_text(unit),
                     evidence->flops / evidence->time_ns, evidence->probe->flops_per_ns[unit],
                     lacks_wgmma ? "on this GPU, mma.sync and wmma reach only about two thirds of it"
                                 : "more bandwidth would not help");
    finding->advice = lacks_wgmma        ? "use wgmma, as the built-in hgemm does"
                      : unit >= MATH_FP8 ? "do fewer operations"
                                         : "do fewer operations, or use a narrower type";
    return situation->tensor_share;
}
