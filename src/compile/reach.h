/*
 * Keys the headers that a compiler can reach and a source's body lacks: the toolkit's, a library's, and any
 * that CPATH, -isystem or a computed #include leads to. Results are looked up before anything is compiled, so
 * this must hold for every variant.
 *
 * It starts from the names in the source, and for nvcc from the files that nvcc says it reads. It then
 * follows every #include in every folder that the compiler searches, whatever #if says.
 */
#ifndef COMPILE_REACH_H
#define COMPILE_REACH_H

#include "compile/toolchain.h"

/* Adds what this unit's source can reach to the toolchain's key. Any variant's unit will do. */
bool toolchain_cover(struct toolchain *toolchain, const struct unit *unit, struct arena *arena,
                     struct error *err);
/* For a source that can reach files that nobody can list. It leaves a warning. */
void toolchain_forgo_reuse(struct toolchain *toolchain, const char *name, const char *why,
                           struct arena *arena);

#endif
