/* Shared memory serves one wavefront a cycle, and each conflict adds a wavefront. */
#include "explain/rules/rule.h"

#include <math.h>

static const double NOTABLE = 0.25;

double rule_bank_conflicts(const struct situation *situation, struct finding *finding)
{
    const double *counters = situation->evidence->counters;
    if (!counters || situation->sm_cycles <= 0)
        return 0;
    double conflicts = counters[COUNTER_SHARED_CONFLICTS], wavefronts = counters[COUNTER_SHARED_WAVEFRONTS];
    if (conflicts <= NOTABLE * wavefronts)
        return 0;
    finding->evidence = arena_printf(situation->arena,
                                     "%.0f%% of shared memory's %.3g wavefronts come from bank conflicts, "
                                     "and take %.0f%% of the SMs' cycles",
                                     100 * conflicts / fmax(conflicts, wavefronts), wavefronts,
                                     100 * fmin(1, conflicts / situation->sm_cycles));
    finding->advice = "pad each row of the shared array by one element, or swizzle its indexes";
    return fmin(conflicts / situation->sm_cycles, situation->headroom);
}
