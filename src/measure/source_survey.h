/* Outlines a source with the compiler's help. Where there is none, the text alone must do. */
#ifndef MEASURE_SOURCE_SURVEY_H
#define MEASURE_SOURCE_SURVEY_H

#include "compile/inquiry.h"
#include "source/outline.h"

/* Set the first four members. */
struct source_survey {
    const struct context *context;
    struct arena *arena;
    const char *path, *text;
    struct outline outline;
    bool knows_branches;      /* otherwise the outline may have code that #if leaves out */
    bool has_skipped_kernels; /* it has, since the branches that are compiled have no kernel */
    struct toolchain toolchain;
};

/* Fills the outline, from only the branches that are compiled. */
void survey_outline(struct source_survey *survey);
/* Confirms the types of the kernel's parameters, the constants and the structs' fields. `instance` is the
 * kernel's name with its template arguments. */
void survey_types(struct source_survey *survey, struct kernel_outline *kernel, const char *instance);

#endif
