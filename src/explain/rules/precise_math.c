/* Fast math is measurably faster, and its output still passes. */
#include "explain/rules/rule.h"

double rule_precise_math(const struct situation *situation, struct finding *finding)
{
    const struct evidence *evidence = situation->evidence;
    if (evidence->fast_math_ns <= 0)
        return 0;
    finding->evidence = arena_printf(
        situation->arena, "with --use_fast_math it is %.2f times as fast (%s), and its output still passes",
        evidence->time_ns / evidence->fast_math_ns, format_duration(evidence->fast_math_ns).text);
    finding->advice =
        "add --use_fast_math to the options, if the tolerances match the accuracy that you need";
    return 1 - evidence->fast_math_ns / evidence->time_ns;
}
