/*
 * A captured launch's block, grid and shared memory, as formulas. The source says which macros multiply and
 * divide each size. The captured numbers supply what is left, so that the first values always give the
 * captured launch. An integer argument that explains the grid becomes a problem entry.
 */
#ifndef CAPTURE_CASE_SIZES_H
#define CAPTURE_CASE_SIZES_H

#include "capture/case_shapes.h"
#include "expr/expr.h"
#include "space/draft/guess.h"

struct proposal {
    const char *name;
    long present;
    struct guess guess;
    bool is_macro;
};

struct shaping {
    struct captured_case *captured;
    struct arena *arena;
    struct case_form form;
    const struct host_code *code;
    struct texts *warnings;
    struct proposal proposals[NAME_LIMIT];
    size_t count;
    struct texts constraints;
    struct texts sizes;     /* each as "name: value" */
    struct columns columns; /* the same, if the case has shapes */

    /* Of the step that is being shaped. */
    const struct case_step *step;
    const struct launch *launch;
    struct launch_site site;
    const char *block[3]; /* each a parameter or a number */
    bool is_own[3];       /* the parameter is ours, and the source has no such macro */
};

/* Null if no parameter has that name. */
struct proposal *shaping_find_proposal(struct shaping *shaping, const char *name);
/* Makes the member a problem entry. `context` is the shaping. */
void shaping_add_member_column(void *context, struct member *member);
/* For the step that is being shaped. It may add parameters, problem entries and constraints. */
void shaping_write_sizes(struct shaping *shaping, const char *indent, struct buf *out);

#endif
