/* The kernels that a program ran, by their total time. */
#ifndef CAPTURE_PRINT_PROFILE_H
#define CAPTURE_PRINT_PROFILE_H

#include "capture/profile.h"
#include "report/style.h"
#include <jansson.h>

void profile_print(const struct program_profile *profile, size_t top, const struct style *style,
                   struct buf *out);
json_t *profile_json(const struct program_profile *profile);
/* As in "grid 64x64, block 16x16". */
const char *launch_text(const struct launch *launch, struct arena *arena) NEVER_NULL;

#endif
