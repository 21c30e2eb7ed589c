/* The useful bytes move nearly as fast as a device copy moves them. */
#include "explain/rules/rule.h"

static const double BOUND = 0.8, AT_LIMIT = 0.95;

static const char *outlook(double share, struct arena *arena)
{
    if (share >= AT_LIMIT)
        return "more tuning cannot help, and more cores would not either";
    return arena_printf(arena, "more tuning can save %.0f%% at most, and more cores would not help",
                        100 * (1 - share));
}

double rule_memory_bound(const struct situation *situation, struct finding *finding)
{
    const struct evidence *evidence = situation->evidence;
    double share = situation->memory_share;
    if (share < BOUND || situation->is_tiny)
        return 0;
    finding->evidence =
        arena_printf(situation->arena, "%.0f%% of measured bandwidth (%.0f of %.0f GB/s%s): %s", 100 * share,
                     evidence->bytes / evidence->time_ns, evidence->copy_bytes_per_ns,
                     evidence->bytes_are_stated ? "" : ", estimated from the buffers' sizes",
                     outlook(share, situation->arena));
    finding->advice =
        "move fewer bytes: fuse this kernel with the one before or after it, or use narrower types";
    return share;
}
