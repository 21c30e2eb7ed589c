/*
 * A captured space for all the shapes at which the program launched its kernel. Each integer argument that
 * varies is a problem entry, and so is any part of the launch that varies and follows from none of them.
 * Every shape uses the one launch's data, and is checked against the baseline.
 */
#ifndef CAPTURE_CASE_SHAPES_H
#define CAPTURE_CASE_SHAPES_H

#include "capture/case.h"

/* A problem entry, with its value at each of the case's shapes. */
struct column {
    const char *name;
    const int64_t *values;
};

struct columns {
    struct column *items;
    size_t count;
};

/* Sets the case's shapes, and lengthens the buffers that another shape may need more of. Call it once the
 * case has its final form. */
bool case_take_shapes(struct captured_case *captured, const struct seen_shapes *seen, uint64_t byte_limit);

/* Of a scalar integer argument, at each shape. */
const int64_t *case_member_values(const struct captured_case *captured,
                                  const struct member *member) NEVER_NULL;
/* Likewise of the part of the launch that is at this offset. Null if it is the same at all. */
const int64_t *case_varied_launch_values(const struct captured_case *captured, size_t offset);
/* Gives each integer that varies and is no entry yet to `add`. */
void case_visit_varied(const struct captured_case *captured,
                       void (*add)(void *context, struct member *member), void *context);
/* The key `problem`. */
void case_write_shapes(const struct captured_case *captured, struct columns columns, struct texts *warnings,
                       struct buf *out);

#endif
