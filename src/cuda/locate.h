/* Where installations keep CUDA's libraries and headers. */
#ifndef CUDA_LOCATE_H
#define CUDA_LOCATE_H

#include "base/context.h"
#include "base/text.h"

/* Where an NVRTC may be, best first. GPUTUNE_NVRTC, if set, is the only place. */
struct texts nvrtc_candidates(const struct context *context, struct arena *arena);
/* The toolkit's header folders that belong with this library. */
struct texts nvrtc_header_folders(struct arena *arena, const char *library);
/* Where the libcudadevrt.a that belongs with this library is, or should be. */
const char *device_runtime_path(struct arena *arena, const char *library) NEVER_NULL;
/* As nvrtc_candidates, for CUPTI and GPUTUNE_CUPTI. That of CUDA 13 is left out unless the driver runs it. */
struct texts cupti_candidates(const struct context *context, struct arena *arena, bool driver_runs_13);

#endif
