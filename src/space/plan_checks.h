/* Checks a plan against the device's limits and the compiled kernels. */
#ifndef SPACE_PLAN_CHECKS_H
#define SPACE_PLAN_CHECKS_H

#include "core/plan.h"

/* Each gives false, and the reason as a skip, for a plan past the device's limits. */
bool plan_fits_device(const struct plan *plan, const struct target *target, struct arena *arena,
                      struct result *result);
/* This one needs the images, and also notes the kernels' resources in the result. */
bool plan_fits_kernels(const struct plan *plan, const struct target *target, struct arena *arena,
                       struct result *result);
/* Checks the arguments against the compiled signatures. */
bool plan_check_signatures(const struct plan *plan, struct error *err);

#endif
