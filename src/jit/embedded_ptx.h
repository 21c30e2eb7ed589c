/* Times the driver's compilation of the PTX in a file. */
#ifndef JIT_EMBEDDED_PTX_H
#define JIT_EMBEDDED_PTX_H

#include "base/context.h"
#include "jit/jit.h"

/* Takes from each container the PTX that suits the GPU, until the budget is spent. Fills the report's last
 * fields. */
bool embedded_ptx_measure(const struct context *context, struct binary_report *report, int device,
                          uint64_t budget_ns, struct error *err);

#endif
