/* Makes a spec describe one call: its arrays are live data, and its values are the caller's. */
#ifndef API_BINDING_H
#define API_BINDING_H

#include "api/kernel.h"

/* `spec` is from kernel_copy_spec. The call must outlive it. */
bool binding_apply(struct spec *spec, const gputune_kernel *kernel, const struct call *call,
                   struct error *err);

#endif
