/*
 * Finds which of a program's files caused its JIT work. The driver's records name no file, so each one that
 * the program had loaded is judged as it is on disk.
 */
#ifndef JIT_BLAME_H
#define JIT_BLAME_H

#include "jit/compatibility.h"

/* Adds findings to the observation. True if some file was built with -G. */
bool blame_files(struct observation *observation, struct audience audience, struct arena *arena);

#endif
