/* Sets a program up to run with replacements. */
#ifndef INJECT_REPLACING_H
#define INJECT_REPLACING_H

#include "base/context.h"
#include "inject/replacement.h"

/* Writes them to the file, which must last while the program runs, and adds to its environment. */
bool replacing_prepare(const struct context *context, const struct replacements *replacements,
                       const char *path, struct texts *environment, struct arena *arena, struct error *err);
/* Has its launches counted in this file too. */
bool replacing_count(const char *path, struct texts *environment, struct arena *arena, struct error *err);
/* Zeros if the file is gone. */
void replacing_read_counts(const char *path, struct launch_counts *counts);

#endif
