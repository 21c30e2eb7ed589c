/* The state and the helpers that all parts of the exported header share. */
#ifndef EXPORT_HEADER_WRITER_H
#define EXPORT_HEADER_WRITER_H

#include "export/dispatch.h"
#include "export/formulas.h"
#include "export/winner.h"

struct header_entry {
    struct winner winner;
    struct formulas macros, functions; /* they differ in where the count of SMs comes from */
};

/* A problem entry is a size, which the header's formulas take as an argument, or else must match exactly. */
struct header {
    const struct spec *spec;
    struct arena *arena;
    const char *upper, *lower;     /* the space's name, as a prefix */
    const char *sizes[NAME_LIMIT]; /* by problem entry: a size's name in C; null for the others */
    uint64_t matched;              /* a bit for each problem entry that must match exactly */
    const struct dispatch *dispatch;
    struct header_entry *entries; /* the fallbacks come last */
    size_t count, target_count;   /* with them, and without */
    struct buf *out;
};

/* Writes text in which @ is the prefix in capitals, and $ the prefix in small letters. */
void header_put(struct header *header, const char *text);
/* The same, after formatting: an @ or $ in an argument is replaced too. */
void header_printf(struct header *header, const char *format, ...) PRINTF_LIKE(2);
/* Writes the text with `line_break` in place of each of its newlines. */
void header_put_lines(struct header *header, const char *text, const char *line_break);
/* As in "first_", or empty for a step with no name. */
const char *header_step_prefix(struct header *header, const char *step);

/* The widest kind of value that any winner has for this problem entry, or this parameter. */
enum value_kind header_problem_kind(const struct header *header, size_t index);
enum value_kind header_parameter_kind(const struct header *header, size_t index);
/* Ready to be followed by a name. */
const char *header_c_type(enum value_kind kind);

/* For a problem entry n, these give ", long long n_", ", n_" and the statement "(void)n_;". */
enum list_form { AS_PARAMETERS, AS_ARGUMENTS, AS_UNUSED };

/* A bit for each problem entry that is a size. */
uint64_t header_size_bits(const struct header *header);
/* Lists the problem entries whose bits are set. */
const char *header_problem_list(struct header *header, uint64_t bits, enum list_form form);
const char *header_size_list(struct header *header, enum list_form form);

#endif
