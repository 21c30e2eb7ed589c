/*
 * What `init` and `capture` both guess from a source's names, and how they write it down. A macro's name says
 * whether it is a block size, a count of elements per thread, or another size; each kind gets its usual
 * powers of two. The source's own value comes first, so that it is the baseline.
 */
#ifndef SPACE_DRAFT_GUESS_H
#define SPACE_DRAFT_GUESS_H

#include "source/outline.h"

/* A parameter's values as a YAML list, with the present one first, and a comment for them. */
struct guess {
    const char *values, *note;
};

bool guess_is_block(const char *name);
/* It is the number of elements that each thread handles. */
bool guess_is_share(const char *name);

/* False unless the macro's text is a plain integer from 0 to INT32_MAX. */
bool guess_read_default(const struct macro *macro, long *present);

/* `present` is negative where the source gives no value. */
struct guess guess_values(struct arena *arena, const char *name, long present);
struct guess guess_block_values(struct arena *arena, long present, bool is_flat);
/* The present value, then the powers of two from `lowest` to `highest`. */
const char *guess_list(struct arena *arena, long present, long lowest, long highest) NEVER_NULL;
/* An array's length as a number, with the source's macros written in; or null. */
const char *guess_length(const struct outline *outline, struct arena *arena, const char *length);

/* The comment may be null. */
void guess_write_line(struct buf *out, const char *text, const char *comment);
void guess_write_nvcc(struct buf *out);
/* As a YAML string. */
const char *guess_quote(struct arena *arena, const char *text) NEVER_NULL;

#endif
