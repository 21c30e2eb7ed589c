/* Checks the compiler options that a space file gives, and adds them to a unit. */
#ifndef SPACE_COMPILER_OPTIONS_H
#define SPACE_COMPILER_OPTIONS_H

#include "core/unit.h"

enum { FIRST_SPECIFIC_ARCH = 90 }; /* the first with a target such as sm_90a */

/* `-arch sm_90a` becomes one option, -arch=sm_90a. */
struct texts options_split(const char *line, struct arena *arena);
/* As -arch=sm_80 does. */
bool option_names_arch(const char *flag);
/* `line` holds any number of options, separated by spaces. */
bool unit_add_options(struct unit *unit, const char *line, const char *place, struct arena *arena,
                      struct error *err);

#endif
