/* Shared by the files that write the exported header. */
#ifndef EXPORT_HEADER_PARTS_H
#define EXPORT_HEADER_PARTS_H

#include "export/formulas.h"

/* One entry, worked out. */
struct exported {
    const struct entry *entry;
    struct formulas macros, functions; /* they differ in where the count of SMs comes from */
    struct unit *units;                /* by step; a memset's has no source */
    const char **kernels;              /* by step */
    struct macro *shared_macros;       /* those that all steps agree on */
    size_t shared_macro_count;
    char arch_suffix;
};

struct header {
    const struct spec *spec;
    struct arena *arena;
    const char *upper, *lower;     /* the space's name, as a prefix */
    const char *sizes[NAME_LIMIT]; /* the C name of each problem entry that stays variable, else null */
    uint64_t matched;              /* the problem entries that reach the compiler */
    struct exported *entries;
    size_t count;
    struct buf *out;
};

bool export_entry(const struct spec *spec, const struct entry *entry, struct arena *arena,
                  struct exported *exported, struct error *err);
/* Writes the GPU, the problem, the time and the speed-up, as lines of a comment. */
void describe_entry(const struct entry *entry, struct arena *arena, struct buf *out);
void note_short_names(struct entries *entries, const struct macro *macros, size_t count);

/* Writes text in which @ is the prefix in capitals, and $ in small letters. */
void header_put(struct header *header, const char *text);
/* Writes the text with `joint` for each of its line breaks. */
void header_put_lines(struct header *header, const char *text, const char *joint);

void header_write_macros(struct header *header);
void header_write_bare_names(struct header *header);
void header_write_lookup(struct header *header);

/* Needs the lookup before it. */
bool header_write_embedded(struct header *header, struct texts *notes, struct error *err);
bool header_write_embedded_launch(struct header *header, struct error *err);

enum list_form { AS_PARAMETERS, AS_ARGUMENTS, AS_UNUSED };

/* The run-time sizes, then, with `matched`, the entries that must match exactly; each after a comma. */
const char *header_problem_list(struct header *header, bool matched, enum list_form form);
/* As in "first_", or empty for a lone kernel. */
const char *header_step_prefix(struct header *header, const char *step);

#endif
