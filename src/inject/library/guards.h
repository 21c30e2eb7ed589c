/*
 * Puts a band of poison after each allocation, on request. A kernel that reads past the end then gets NaN, or
 * -1, where it would usually get zeros. One that writes there is logged.
 */
#ifndef INJECT_LIBRARY_GUARDS_H
#define INJECT_LIBRARY_GUARDS_H

#include "cuda/cupti.h"

/* Also logs the size that the program asked for. */
void guards_hear_allocation(const struct cupti_call *call);
void guards_hear_release(const struct cupti_call *call);
void guards_hear_reset(const struct cupti_call *call);
/* Looks at all the bands, but ever more seldom. */
void guards_look_now_and_then(void);

#endif
