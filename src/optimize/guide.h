/*
 * The search for a program, which can afford only a few dozen runs.
 *
 * Parameters that touch a common kernel form a group, and each group is judged by the time of its own kernels
 * alone. So one build can try a move in every group at once. A move takes one parameter from the group's best
 * setting to another value, nearest first, and is not tried where that change has lost or failed before. If a
 * build of several moves fails, each is tried again alone. Parameters that touch several groups, such as
 * compiler options, always move alone.
 */
#ifndef OPTIMIZE_GUIDE_H
#define OPTIMIZE_GUIDE_H

#include "tune/search_request.h"

/* `kernels` has each parameter's, and none for one that may touch any. All must outlive the guide. */
struct guide guide_new(const struct space *space, const struct texts *kernels, uint64_t baseline,
                       struct kernel_times baseline_times);
void guide_free(struct guide guide);

#endif
