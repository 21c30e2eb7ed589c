/* A warp's accesses to global memory touch more 32-byte sectors than their bytes need. */
#include "explain/rules/rule.h"

#include <math.h>

static const double NOTABLE = 1.5;

double rule_uncoalesced(const struct situation *situation, struct finding *finding)
{
    const double *counters = situation->evidence->counters;
    if (!counters)
        return 0;
    /* A request needs a sector even when all its threads read one word. */
    double sectors = counters[COUNTER_GLOBAL_SECTORS],
           needed = fmax(counters[COUNTER_GLOBAL_BYTES] / SECTOR_BYTES, counters[COUNTER_GLOBAL_REQUESTS]);
    if (needed <= 0 || sectors < NOTABLE * needed)
        return 0;
    finding->evidence = arena_printf(
        situation->arena, "global loads and stores touch %.1f times as many 32-byte sectors as they need",
        sectors / needed);
    finding->advice =
        "have consecutive threads access consecutive addresses, staging through shared memory if necessary";
    return (1 - needed / sectors) * situation_traffic_share(situation, sectors);
}
