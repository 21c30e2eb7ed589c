/* What every export format needs of an entry: how its winner is compiled, and a description of it. */
#ifndef EXPORT_WINNER_H
#define EXPORT_WINNER_H

#include "core/arch.h"
#include "export/entries.h"

struct winner {
    const struct entry *entry;
    struct unit *units;                 /* by step; a memset's has no source */
    const struct source_spec **sources; /* by step; null for a memset */
    const char **kernels;               /* by step; null for a memset */
    struct macro *shared_macros;        /* those that are the same in every step */
    size_t shared_macro_count;
    struct arch arch; /* the narrowest that any step is built for */
};

bool winner_build(const struct spec *spec, const struct entry *entry, struct arena *arena,
                  struct winner *winner, struct error *err);
/* The architectures that it can be built for, by their present numbers. Zeros if it suits any. */
struct arch_range {
    int32_t first, last;
};
struct arch_range winner_arch_range(const struct winner *winner);
/* Adds a note for each macro that the user's own source has in a `#pragma unroll`, where nvcc rejects it. */
void winner_note_unroll_macros(struct entries *entries, const struct winner *winner);
/* Notes each parameter that kernels outside the space use too. */
void note_shared_macros(struct entries *entries);
/* Writes the GPU, the problem, the time, the speed-up and the parameters, as lines inside a C comment. */
void winner_describe(const struct entry *entry, struct arena *arena, struct buf *out);
/* Writes one more line of such a comment. */
void write_comment_line(struct buf *out, const char *text);

#endif
