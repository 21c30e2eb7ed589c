/* Decides, at each launch, whether a replacement may run in the original's place. */
#ifndef INJECT_RUN_SWAP_H
#define INJECT_RUN_SWAP_H

#include "inject/run/originals.h"

struct kernel_call {
    CUfunction function;
    unsigned grid[3], block[3], shared_bytes;
    void **parameters, **extra;
};

/* If the call meets a replacement's conditions in the current context, makes it a call of that. */
bool swap_call(const struct original *original, struct kernel_call *call);

/* Makes a launch for which `launch` calls the driver, and counts it. `stream` must not rely on a default. */
typedef CUresult launcher(const struct kernel_call *call, const void *details);
CUresult swap_launch(const struct original *original, const struct kernel_call *call, CUstream stream,
                     bool is_coupled, launcher *launch, const void *details);

/* Whether a launch with this attribute has blocks that work together, or can be changed without the driver's
 * API. */
bool attribute_couples(CUlaunchAttributeID id, const CUlaunchAttributeValue *value);
/* From CUDA 12.4. */
enum { ATTRIBUTE_DEVICE_UPDATABLE = 13 };

#endif
