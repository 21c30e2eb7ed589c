/* Guesses from a kernel's body how it uses its pointers and indexes its threads. */
#ifndef SOURCE_KERNEL_BODY_H
#define SOURCE_KERNEL_BODY_H

#include "source/cursor.h"
#include "source/outline.h"

/* The kernel's parameters must have been read. The body is the tokens before `end`. */
void kernel_body_read(struct kernel_outline *kernel, struct cursor first, struct cursor end,
                      struct arena *arena);

#endif
