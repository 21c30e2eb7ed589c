#include "explain/rules/rules.h"

#include "explain/rules/rule.h"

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
    {"tensor_bound", rule_tensor_bound},
    {"fp64_bound", rule_fp64_bound},
    {"launch_bound", rule_launch_bound},
    {"low_occupancy", rule_low_occupancy},
    {"spills", rule_spills},
    {"bank_conflicts", rule_bank_conflicts},
    {"uncoalesced", rule_uncoalesced},
    {"constant_serialised", rule_constant_serialised},
    {"debug_build", rule_debug_build},
    {"precise_math", rule_precise_math},
    {"throttled", rule_throttled},
    {"shared_gpu", rule_shared_gpu},
};

static void find_nearest_ceiling(const struct situation *situation, struct explained *variant)
{
    const struct {
        const char *name;
        double fraction;
    } ceilings[] = {{"memory bandwidth", situation->memory_share},
                    {"FP32 peak", situation->fp32_share},
                    {"FP64 peak", situation->fp64_share},
                    {math_unit_peak_text(variant->evidence.unit), situation->tensor_share},
                    {"rate of instructions", situation->issue_share}};
    variant->ceiling = ceilings->name;
    for (size_t i = 0; i < COUNT_OF(ceilings); i++) {
        if (ceilings[i].fraction > variant->ceiling_fraction) {
            variant->ceiling = ceilings[i].name;
            variant->ceiling_fraction = ceilings[i].fraction;
        }
    }
}

void rules_apply(struct explained *variant, struct arena *arena)
{
    const struct situation situation = situation_of(&variant->evidence, arena);
    struct finding found[COUNT_OF(rows)];
    struct scored order[COUNT_OF(rows)];
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        found[i].id = rows[i].id;
        double share = fmin(1, rows[i].apply(&situation, &found[i]));
        order[i] = (struct scored){-share, i}; /* negated, so that the largest comes first */
    }
    scored_sort(order, COUNT_OF(rows));
    for (size_t i = 0; i < COUNT_OF(rows) && -order[i].score >= LEAST_SHARE; i++)
        *ARENA_PUSH(arena, variant->findings, variant->finding_count) =
            (struct weighed_finding){found[order[i].index], -order[i].score};
    find_nearest_ceiling(&situation, variant);
    variant->memory_fraction = situation.memory_share;
    variant->arithmetic_fraction = variant->evidence.unit == MATH_FLOAT64
                                       ? situation.fp64_share
                                       : fmax(situation.fp32_share, situation.tensor_share);
}
