/* Drafts a commented space file for a kernel, marking each guess. */
#ifndef SPACE_DRAFT_DRAFT_H
#define SPACE_DRAFT_DRAFT_H

#include "source/outline.h"

enum { DRAFT_SOURCE_LIMIT = 1 << 20 };

/* The kernel's name, with the types that its draft guesses and 1 for each value. */
const char *draft_instance(const struct kernel_outline *kernel, struct arena *arena) NEVER_NULL;
/* `source` is the path to write in the file. */
void draft_write(const struct outline *outline, const struct kernel_outline *kernel, const char *source,
                 struct buf *out);

#endif
