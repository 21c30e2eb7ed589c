/* Finds the branches of a text's conditionals, and blanks those that the compiler skips. */
#ifndef SOURCE_BRANCHES_H
#define SOURCE_BRANCHES_H

#include "base/text.h"

/* The text, with a macro defined at the start of each branch. `macros` gets their names, in order. */
const char *branches_mark(const char *text, struct arena *arena, struct texts *macros) NEVER_NULL;
/* The text with only the branches that are `taken`. It keeps all that a test of __CUDACC_RTC__ guards, since
 * that is a program's host code. */
const char *branches_keep(const char *text, const bool *taken, struct arena *arena) NEVER_NULL;

#endif
