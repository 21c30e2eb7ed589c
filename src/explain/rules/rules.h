/* From evidence to findings. A new finding is a file, and a row in rules.c. */
#ifndef EXPLAIN_RULES_RULES_H
#define EXPLAIN_RULES_RULES_H

#include "explain/explanation.h"

/* The evidence, and what several rules derive from it. Each share is of the kernel's time. */
struct situation {
    const struct evidence *evidence;
    struct arena *arena;
    double blocks, block_threads, resident_blocks; /* the last, on one SM */
    double sm_cycles;                              /* summed over the SMs, for the kernel's time */
    double memory_share, fp32_share, fp64_share;   /* that the work would take at each ceiling */
    double headroom;                               /* that no ceiling, launch or -G accounts for */
    bool is_tiny;                                  /* it is shorter than its launch */
};

/* Each gives the share that it accounts for, or zero if it does not apply; and if it does, the evidence and
 * advice. */
typedef double rule(const struct situation *situation, struct finding *finding);

rule rule_underfilled, rule_memory_bound, rule_compute_bound, rule_fp64_bound, rule_launch_bound,
    rule_low_occupancy, rule_spills, rule_bank_conflicts, rule_uncoalesced, rule_debug_build,
    rule_precise_math, rule_throttled, rule_shared_gpu;

/* The share of the kernel's time that moving these 32-byte sectors could take, within the headroom. */
double situation_traffic_share(const struct situation *situation, double sectors);

void rules_apply(struct explained *variant, struct arena *arena);

#endif
