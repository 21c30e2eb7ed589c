/* The library's compilers and its GPU worker are processes of the gputune command. */
#ifndef API_HELPER_H
#define API_HELPER_H

#include "base/memory.h"

/* Gives its absolute path, or null. `chosen` is the caller's choice, and may be null. */
const char *helper_find(const char *chosen, struct arena *arena, struct error *err);

#endif
