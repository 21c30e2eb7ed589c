/* Spilled registers, and arrays indexed at run time, live in local memory, which is as slow as global. */
#include "explain/rules/rule.h"

double rule_spills(const struct situation *situation, struct finding *finding)
{
    const struct evidence *evidence = situation->evidence;
    if (!evidence->local_bytes)
        return 0;
    finding->evidence =
        arena_printf(situation->arena, "each thread has %u bytes of local memory", evidence->local_bytes);
    finding->advice = "index local arrays only with constants, or allow the kernel more registers";
    if (!evidence->counters) /* the traffic is unknown, so this is a guess */
        return situation->headroom / 2;
    double sectors = evidence->counters[COUNTER_LOCAL_SECTORS];
    finding->evidence = arena_printf(situation->arena, "%s, and %s moves to and from it", finding->evidence,
                                     format_bytes((uint64_t)(SECTOR_BYTES * sectors)).text);
    return situation_traffic_share(situation, sectors);
}
