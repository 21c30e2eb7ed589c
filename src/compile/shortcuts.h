/* NVRTC options that save time and cannot change the code. A compiler process keeps one of these. */
#ifndef COMPILE_SHORTCUTS_H
#define COMPILE_SHORTCUTS_H

#include "compile/backend.h"

enum { PRECOMPILED_LIMIT = 2 }; /* CUB's take 180 MB each */

/* Zero-initialise it. */
struct shortcuts {
    struct map seen; /* toolkit includes, with the options that they were compiled under */
    struct key precompiled[PRECOMPILED_LIMIT]; /* of those, the ones with a file */
    size_t precompiled_count;
    bool distrusted; /* one has failed where a plain compilation did not */
};

/* Gives the option to add to these, or null. */
const char *shortcut_choose(struct shortcuts *shortcuts, const struct compiling *compiling,
                            const struct texts *options);
/* True if the source's prologue must then be a header of its own. */
bool shortcut_precompiles(const char *option);

#endif
