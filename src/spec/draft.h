/* Drafts a commented space file for a kernel, marking each guess. */
#ifndef SPEC_DRAFT_H
#define SPEC_DRAFT_H

#include "spec/outline.h"

enum { DRAFT_SOURCE_LIMIT = 1 << 20 };

/* `source` is the path to write in the file. */
void draft_write(const struct outline *outline, const struct kernel_outline *kernel, const char *source,
                 struct buf *out);

#endif
