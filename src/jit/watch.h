/* Runs a user's program with the injected library, and gathers what it recorded. */
#ifndef JIT_WATCH_H
#define JIT_WATCH_H

#include "inject/injection.h"
#include "jit/jit.h"

/* Runs the injection, and has it watch JIT work besides whatever else it watches. */
bool watch_program(struct injection *injection, struct arena *arena, struct observation *observation,
                   struct error *err);

#endif
