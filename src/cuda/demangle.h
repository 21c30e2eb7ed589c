/* C++ names, through libstdc++. */
#ifndef CUDA_DEMANGLE_H
#define CUDA_DEMANGLE_H

#include "base/memory.h"

/* A name that is not mangled comes back as it is. */
const char *demangle(struct arena *arena, const char *symbol) NEVER_NULL;

#endif
