/* A warp's accesses to global memory touch more 32-byte sectors than their bytes need. */
#include "explain/rules/rules.h"

#include <math.h>

static const double NOTABLE = 1.5;

double rule_uncoalesced(const struct situation *situation, struct finding *finding)
{
    const double *counters = situation->evidence->counters;
    if (!counters)
        return 0;
    /* A request needs a sector even when all its threads read one word. */
    double sectors = counters[COUNTER_GLOBAL_SECTORS],
           needed = fmax(counters[COUNTER_GLOBAL_BYTES] / 32, counters[COUNTER_GLOBAL_REQUESTS]);
    if (needed <= 0 || sectors < NOTABLE * needed)
        return 0;
    finding->evidence = arena_printf(
        situation->arena, "global loads and stores touch %.1f times the sectors that their bytes need",
        sectors / needed);
    finding->advice =
        "let neighbouring threads touch neighbouring addresses, through shared memory if need be";
    return (1 - needed / sectors) * situation_traffic_share(situation, sectors);
}
