/*
 * Writes the user's own headers into a source, and marks where toolkit headers must not see the
 * parameters. NVRTC cannot list includes, so they are found by scanning, whatever #if says.
 */
#ifndef SOURCE_FLATTEN_H
#define SOURCE_FLATTEN_H

#include "core/unit.h"
#include "source/bundle.h"

enum { INCLUDE_DEPTH_LIMIT = 200 };

struct flattened {
    struct buf prologue, rest;
    struct texts paths;    /* of the files written in, the first included */
    struct texts outside;  /* the names that it may include, and that are not written in */
    bool needs_folders;    /* some of those are in the folders */
    struct texts unrolled; /* the names in each `#pragma unroll` */
    bool computed_include, includes_toolkit;
};

/* `folders` are searched after the including file's own. The caller frees the two buffers. */
bool flatten(struct bundle *bundle, const char *path, const struct texts *folders, struct flattened *out,
             struct error *err);
/* Appends our replacement for the C library's headers, which only NVRTC sees. */
void flatten_add_c_library(struct buf *out);

#endif
