/* Finds the branches of a text's conditionals, and blanks those that the compiler skips. */
#ifndef SOURCE_BRANCHES_H
#define SOURCE_BRANCHES_H

#include "source/cursor.h"

/* The text, with a macro defined at the start of each branch. `macros` gets their names, in order. */
const char *branches_mark(const char *text, struct arena *arena, struct texts *macros) NEVER_NULL;
/* The text with only the branches that are `taken`. It keeps all that a test of __CUDACC_RTC__ guards, since
 * that is a program's host code. */
const char *branches_keep(const char *text, const bool *taken, struct arena *arena) NEVER_NULL;

/* The text, made to print "LABEL N;" as a warning when it is compiled: with 0 at its start, and with N in its
 * Nth branch. `count` gets the number of warnings. */
const char *branches_announce(const char *text, const char *label, struct arena *arena,
                              size_t *count) NEVER_NULL;
/* The tokens of the branches that were announced, as `heard` says by their numbers. */
struct token_list branches_heard(const char *text, const bool *heard, struct arena *arena);

#endif
