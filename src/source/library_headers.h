/* Tells CUDA's and CUTLASS's headers from the user's own. Parameters are hidden from the first kind. */
#ifndef SOURCE_LIBRARY_HEADERS_H
#define SOURCE_LIBRARY_HEADERS_H

#include "base/file.h"

/* A folder that has this file has CUDA's headers. Conda's has every other package's beside them. */
#define TOOLKIT_SIGN "cuda_runtime.h"

/* Each takes a name as an #include has it. */
bool header_is_toolkits(const char *name);
bool header_is_cutlass(const char *name);
/* By its copyright notice: a user's header may have such a name too. */
bool header_is_nvidias(struct mapping file);

#endif
