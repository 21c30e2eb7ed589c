/* The useful bytes move nearly as fast as a device copy moves them. */
#include "explain/rules/rules.h"

static const double BOUND = 0.8, AT_LIMIT = 0.95;

double rule_memory_bound(const struct situation *situation, struct finding *finding)
{
    const struct evidence *evidence = situation->evidence;
    double share = situation->memory_share;
    if (share < BOUND || situation->is_tiny)
        return 0;
    finding->evidence = arena_printf(
        situation->arena,
        "%.0f%% of measured bandwidth (%.0f of %.0f GB/s%s): more tuning %s, and more cores would not %s",
        100 * share, evidence->bytes / evidence->time_ns, evidence->copy_bytes_per_ns,
        evidence->bytes_are_stated ? "" : ", going by the buffers' sizes",
        share >= AT_LIMIT ? "cannot help"
                          : arena_printf(situation->arena, "can save %.0f%% at most", 100 * (1 - share)),
        share >= AT_LIMIT ? "either" : "help");
    finding->advice = "move fewer bytes: fuse this kernel with its neighbours, or use narrower types";
    return share;
}
