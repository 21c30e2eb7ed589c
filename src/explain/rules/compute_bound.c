/* FP32 arithmetic near its peak, or schedulers that are busy with instructions of any kind. */
#include "explain/rules/rule.h"

#include <math.h>

static const double BOUND = 0.7, BUSY = 0.5;

double rule_compute_bound(const struct situation *situation, struct finding *finding)
{
    const struct evidence *evidence = situation->evidence;
    if (situation->fp32_share >= BOUND) {
        finding->evidence = arena_printf(
            situation->arena,
            "%.0f%% of the measured FP32 peak (%.0f of %.0f GFLOP/s): more bandwidth would not help",
            100 * situation->fp32_share, evidence->flops / evidence->time_ns,
            evidence->probe->flops_per_ns[MATH_FLOAT32]);
        finding->advice = "do fewer operations, or use tensor cores or a narrower type";
        return situation->fp32_share;
    }
    if (!evidence->counters || situation->sm_cycles <= 0)
        return 0;
    /* An SM issues four instructions a cycle, of which two may be integer or logic. */
    double issuing = situation->issue_share,
           integer = evidence->counters[COUNTER_ALU_INSTRUCTIONS] / (2 * situation->sm_cycles);
    double busy = fmax(issuing, integer);
    finding->evidence = arena_printf(
        situation->arena, "the %s are %.0f%% busy, and memory %.0f%%: more bandwidth would help little",
        integer > issuing ? "integer and logic units" : "instruction schedulers", 100 * busy,
        100 * situation->memory_share);
    finding->advice =
        "run fewer instructions: process more items per thread, with wider loads and less index arithmetic";
    /* Other findings may say which instructions to drop, so this share is halved to rank below theirs. */
    return busy >= BUSY ? busy / 2 * fmin(1, 4 * situation->headroom) : 0;
}
