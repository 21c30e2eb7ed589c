/* The space compiles with -G. */
#include "explain/rules/rule.h"

double rule_debug_build(const struct situation *situation, struct finding *finding)
{
    const struct evidence *evidence = situation->evidence;
    finding->advice = "remove -G; -lineinfo gives line numbers at no cost";
    if (evidence->optimised_ns <= 0) {
        finding->evidence = "it is built with -G, which can make it 20 times slower. Without -G the kernel "
                            "fails its check, so it may have a race condition";
        return evidence->is_debug;
    }
    finding->evidence = arena_printf(
        situation->arena, "it is built with -G, and takes %.1f times as long as without it (%s)",
        evidence->time_ns / evidence->optimised_ns, format_duration(evidence->optimised_ns).text);
    return 1 - evidence->optimised_ns / evidence->time_ns;
}
