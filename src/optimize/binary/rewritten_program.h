/* What became of a program whose kernels were rewritten. */
#ifndef OPTIMIZE_BINARY_REWRITTEN_PROGRAM_H
#define OPTIMIZE_BINARY_REWRITTEN_PROGRAM_H

#include "core/target.h"
#include "inject/replacement.h"

struct rewritten_kernel {
    const char *symbol, *name;
    double share;               /* of all kernels' time */
    double before_ns, after_ns; /* of all its launches in a run; equal unless it is replaced */
    struct replacements replacements;
    struct texts changes, advice;
    const char *reason;              /* why it is not replaced; null if it is */
    const struct replacement *wrong; /* one that changed the whole program's output; or null */
    size_t variant_count;
};

struct rewritten_program {
    const char *command; /* as a shell would take it */
    struct target target;
    struct rewritten_kernel *kernels; /* those that matter, the longest first */
    size_t kernel_count;
    double before_ns, after_ns;    /* of all kernels */
    uint64_t swapped, passed_over; /* launches, in the last run with the replacements */
    uint64_t program_ns;           /* that its own runs took, in all */
    struct texts checked_on;       /* what was compared; nothing if no kernel was worth a run */
    struct texts warnings;
};

/* Of one kernel, or of all if that is null. */
struct replacements program_replacements(const struct rewritten_program *program,
                                         const struct rewritten_kernel *only, struct arena *arena);
/* Gives up its replacements. */
void kernel_give_up(struct rewritten_kernel *kernel, const char *reason);

#endif
