/* The build settings that add machine code for the GPUs asked about, and keep the existing targets. */
#ifndef JIT_FIX_H
#define JIT_FIX_H

#include "jit/jit.h"

struct fix {
    const char *gencode, *cmake; /* both empty if every GPU asked about already has machine code */
};

struct fix fix_for(const struct binary_report *reports, size_t count, struct arena *arena);

#endif
