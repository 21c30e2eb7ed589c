#include "explain/rules/rules.h"

#include <math.h>

/* Anything smaller is not worth a reader's time. */
static const double LEAST_SHARE = 0.08;

static const struct {
    const char *id;
    rule *apply;
} rows[] = {
    {"underfilled", rule_underfilled},
    {"memory_bound", rule_memory_bound},
    {"compute_bound", rule_compute_bound},
    {"fp64_bound", rule_fp64_bound},
    {"launch_bound", rule_launch_bound},
    {"low_occupancy", rule_low_occupancy},
    {"spills", rule_spills},
    {"bank_conflicts", rule_bank_conflicts},
    {"uncoalesced", rule_uncoalesced},
    {"debug_build", rule_debug_build},
    {"precise_math", rule_precise_math},
    {"throttled", rule_throttled},
    {"shared_gpu", rule_shared_gpu},
};

static double share_at(double amount, double per_ns, double time_ns)
{
    return per_ns > 0 ? amount / per_ns / time_ns : 0;
}

double situation_traffic_share(const struct situation *situation, double sectors)
{
    const struct evidence *evidence = situation->evidence;
    return fmin(situation->headroom, share_at(32 * sectors, evidence->copy_bytes_per_ns, evidence->time_ns));
}

static struct situation situation_of(const struct evidence *evidence, struct arena *arena)
{
    const struct launch *launch = &evidence->launch;
    const struct probe *probe = evidence->probe;
    double time_ns = evidence->time_ns,
           threads = (double)(launch->block[0] * launch->block[1] * launch->block[2]);
    /* Any FP64 instruction takes as long as a multiply-add, which is two operations for each of 32 threads.
     */
    double fp64_flops = evidence->counters    ? 64 * evidence->counters[COUNTER_FP64_INSTRUCTIONS]
                        : evidence->is_double ? evidence->flops
                                              : 0;
    struct situation situation = {
        .evidence = evidence,
        .arena = arena,
        .blocks = (double)launch->grid[0] * (double)launch->grid[1] * (double)launch->grid[2],
        .block_threads = threads,
        .resident_blocks = fmax(1, round(evidence->occupancy * (double)evidence->target->max_sm_threads /
                                         (32 * fmax(1, ceil(threads / 32))))),
        .sm_cycles = (double)(evidence->target->sms * evidence->target->clock_khz) * time_ns / 1e6,
        .memory_share = share_at(evidence->bytes, evidence->copy_bytes_per_ns, time_ns),
        .fp32_share = share_at(evidence->is_double ? 0 : evidence->flops, probe->fp32_per_ns, time_ns),
        .fp64_share = share_at(fp64_flops, probe->fp64_per_ns, time_ns),
        .is_tiny = time_ns - probe->floor_ns < probe->queueing_ns,
    };
    double explained = fmax(fmax(situation.memory_share, situation.fp32_share),
                            fmax(situation.fp64_share, probe->floor_ns / time_ns));
    situation.headroom =
        situation.is_tiny
            ? 0
            : fmax(0, (evidence->optimised_ns > 0 ? evidence->optimised_ns / time_ns : 1) - explained);
    return situation;
}

void rules_apply(struct explained *variant, struct arena *arena)
{
    const struct situation situation = situation_of(&variant->evidence, arena);
    struct finding found[COUNT_OF(rows)];
    struct scored order[COUNT_OF(rows)];
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        found[i].id = rows[i].id;
        order[i] = (struct scored){-fmin(1, rows[i].apply(&situation, &found[i])), i};
    }
    scored_sort(order, COUNT_OF(rows));
    for (size_t i = 0; i < COUNT_OF(rows) && -order[i].score >= LEAST_SHARE; i++)
        *ARENA_PUSH(arena, variant->findings, variant->finding_count) =
            (struct weighed_finding){found[order[i].index], -order[i].score};
    variant->memory_fraction = situation.memory_share;
    variant->arithmetic_fraction = variant->evidence.is_double ? situation.fp64_share : situation.fp32_share;
}
