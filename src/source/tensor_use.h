/* Which tensor cores a kernel uses, read from its machine code. */
#ifndef SOURCE_TENSOR_USE_H
#define SOURCE_TENSOR_USE_H

#include "core/math_unit.h"
#include "core/workload.h"

struct tensor_use {
    enum math_unit unit; /* the fastest that it uses; unknown if there is none, or no machine code */
    bool is_by_warp;     /* it has only mma.sync, and none of the later instructions for several warps */
};

/* Of all the steps of a compiled plan. */
struct tensor_use plan_tensor_use(const struct plan *plan);
/* What the space says; or else its tensor cores; or else the plain unit of its outputs' precision. */
enum math_unit plan_math_unit(const struct plan *plan, const struct workload *workload);

#endif
