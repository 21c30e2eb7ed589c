/* The distinct launches of a program's chosen kernels. */
#ifndef CAPTURE_SEEN_SHAPES_H
#define CAPTURE_SEEN_SHAPES_H

#include "core/plan.h"
#include "inject/injection.h"

struct seen_shape {
    const char *symbol;
    struct launch launch;
    /* The arguments, end to end. In place of a pointer stand the bytes from it to the end of its allocation.
     */
    const unsigned char *bytes;
    size_t size;
    uint64_t count;
    uint64_t first; /* its place among its process's launches of this kernel, from one */
};

/* Set the arena. */
struct seen_shapes {
    struct arena *arena;
    struct seen_shape *items;
    size_t count;
    uint64_t left_out; /* launches, past the limit on distinct ones */
    struct map places, launches;
};

/* Has the injection log them. Call the second once it has run. */
void seen_shapes_start(struct seen_shapes *shapes, struct injection *injection);
void seen_shapes_finish(struct seen_shapes *shapes);
/* That with the most threads, and then the largest arguments. Null if the kernel has none. */
const struct seen_shape *seen_shapes_largest(const struct seen_shapes *shapes, const char *symbol);

#endif
