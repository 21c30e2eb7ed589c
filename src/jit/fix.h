/* The build settings that give files machine code for the GPUs asked about, and take none away. */
#ifndef JIT_FIX_H
#define JIT_FIX_H

#include "jit/jit.h"

struct fix {
    const char *gencode, *cmake; /* both empty if every GPU asked about is served natively */
};

struct fix fix_for(const struct binary_report *reports, size_t count, struct arena *arena);

#endif
