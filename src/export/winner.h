/* What every export format needs of an entry: how its winner is compiled, and a description of it. */
#ifndef EXPORT_WINNER_H
#define EXPORT_WINNER_H

#include "export/entries.h"

struct winner {
    const struct entry *entry;
    struct unit *units;          /* by step; a memset's has no source */
    const char **kernels;        /* by step; null for a memset */
    struct macro *shared_macros; /* those that are the same in every step */
    size_t shared_macro_count;
    char arch_suffix; /* 'a' or 'f' if any step needs one, or zero */
};

bool winner_build(const struct spec *spec, const struct entry *entry, struct arena *arena,
                  struct winner *winner, struct error *err);
/* Writes the GPU, the problem, the time, the speed-up and the parameters, as lines inside a C comment. */
void winner_describe(const struct entry *entry, struct arena *arena, struct buf *out);
/* Writes one more line of such a comment. */
void write_comment_line(struct buf *out, const char *text);

#endif
