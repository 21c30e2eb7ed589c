/* Drafts a commented space file for a kernel, marking each guess. */
#ifndef SPACE_DRAFT_DRAFT_H
#define SPACE_DRAFT_DRAFT_H

#include "source/outline.h"

enum { DRAFT_SOURCE_LIMIT = 1 << 20 };

/* `source` is the path to write in the file. */
void draft_write(const struct outline *outline, const struct kernel_outline *kernel, const char *source,
                 struct buf *out);

#endif
