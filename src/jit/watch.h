/* Runs a user's program with the injected library, and gathers what it recorded. */
#ifndef JIT_WATCH_H
#define JIT_WATCH_H

#include "base/context.h"
#include "jit/jit.h"

/* With `cold`, the program gets an empty JIT cache of its own. Its arguments and streams pass through. */
bool watch_program(const struct context *context, const struct texts *command, const char *cupti, bool cold,
                   struct arena *arena, struct observation *observation, struct error *err);

#endif
