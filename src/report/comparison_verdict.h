/* Why one GPU is faster than another: the resource whose ratio is nearest to the ratio of their speeds. */
#ifndef REPORT_COMPARISON_VERDICT_H
#define REPORT_COMPARISON_VERDICT_H

#include "report/comparison.h"

/* Fills in the side's ratios to the first run's GPU, and their sources. */
void side_find_ratios(struct side *side, const struct run *first, const json_t *probes);
/* Needs the side's ratios, and its speed. The last sentence has no full stop. */
const char *side_explain_speed(const struct side *side, enum compared which, struct arena *arena);

#endif
