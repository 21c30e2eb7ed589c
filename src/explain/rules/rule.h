/* A rule looks for one finding. A new one is a file, a name here, and a row in rules.c. */
#ifndef EXPLAIN_RULES_RULE_H
#define EXPLAIN_RULES_RULE_H

#include "explain/rules/situation.h"

/* Returns the share of the kernel's time that the finding accounts for, and fills in its evidence and advice.
 * Returns zero if it does not apply. */
typedef double rule(const struct situation *situation, struct finding *finding);

rule rule_underfilled, rule_memory_bound, rule_compute_bound, rule_tensor_bound, rule_fp64_bound,
    rule_launch_bound, rule_low_occupancy, rule_spills, rule_bank_conflicts, rule_uncoalesced,
    rule_constant_serialised, rule_debug_build, rule_precise_math, rule_throttled, rule_shared_gpu;

#endif
