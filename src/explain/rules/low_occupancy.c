/* Few warps fit on an SM, and the kernel is far from every ceiling. Near one, low occupancy does no harm. */
#include "explain/rules/rule.h"

#include <math.h>

static const double ENOUGH_OCCUPANCY = 0.5, LEAST_HEADROOM = 0.4;

static const char *name_limit(const struct situation *situation, const char **advice)
{
    const struct evidence *evidence = situation->evidence;
    const struct target *target = evidence->target;
    uint64_t shared = evidence->static_shared_bytes + (uint64_t)evidence->launch.shared_bytes;
    double by_shared = (double)target->max_sm_shared / fmax(1, (double)shared);
    double by_registers =
        (double)target->max_sm_registers /
        fmax(1, evidence->registers * WARP_THREADS * ceil(situation->block_threads / WARP_THREADS));
    if (situation->resident_blocks >= (double)target->max_sm_blocks) {
        *advice = "use larger blocks";
        return "the maximum number of blocks per SM";
    }
    if (by_shared < by_registers) {
        *advice = "use less shared memory per thread";
        return arena_printf(situation->arena, "shared memory (%s per block)", format_bytes(shared).text);
    }
    *advice = "use fewer registers: do less work per thread, or cap them with __launch_bounds__";
    return arena_printf(situation->arena, "registers (%u per thread)", evidence->registers);
}

double rule_low_occupancy(const struct situation *situation, struct finding *finding)
{
    const struct evidence *evidence = situation->evidence;
    bool is_low = evidence->occupancy > 0 && evidence->occupancy < ENOUGH_OCCUPANCY;
    bool blocks_wait = situation->blocks > situation->resident_blocks * (double)evidence->target->sms;
    if (!is_low || !blocks_wait || situation->headroom < LEAST_HEADROOM)
        return 0;
    const char *limit = name_limit(situation, &finding->advice);
    finding->evidence = arena_printf(
        situation->arena, "occupancy is %.0f%%: an SM holds %.0f block%s of %.0f threads, limited by %s",
        100 * evidence->occupancy, situation->resident_blocks, plural((uint64_t)situation->resident_blocks),
        situation->block_threads, limit);
    return situation->headroom * (1 - evidence->occupancy / ENOUGH_OCCUPANCY);
}
