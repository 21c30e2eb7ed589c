/*
 * One private copy of the user's tree. It is used for one variant after another, so that builds are
 * incremental.
 *
 * Many makefiles do not know which sources include a header, and none knows of nvcc's environment. So each
 * source that a change can affect is marked as new, and no variant is ever run with another's objects.
 */
#ifndef OPTIMIZE_COPY_H
#define OPTIMIZE_COPY_H

#include "optimize/tree.h"
#include "space/constants.h"

/* Zero-initialise all but the first two. */
struct copy {
    const struct tree *tree;
    const char *path;
    bool is_sound; /* it exists, and no build in it was cut short */
    bool is_fresh; /* its latest change made it anew */
    struct arena arena;
    struct source_changes changes; /* that it has; their files are named from the root */
    struct listing settled;        /* as it was when last noted */
};

/* Makes it hold the tree with just these changes. */
bool copy_change(struct copy *copy, const struct source_changes *changes, struct error *err);
/* For changes of another kind. The copy is made anew at the next copy_change. */
bool copy_overwrite(struct copy *copy, const char *path, const char *text, struct error *err);

/* Those of our environment's variables that lead into the tree, made to lead into the copy. */
struct texts copy_environment(const struct copy *copy, struct arena *arena);

/* Notes what it holds now. */
bool copy_settle(struct copy *copy, struct error *err);
/* The regular files that have been made or written since. */
bool copy_list_written(const struct copy *copy, struct arena *arena, struct texts *written,
                       struct error *err);
/* Removes what has been made since, and puts back the tree's files that have been changed or removed. */
bool copy_restore(struct copy *copy, struct error *err);

void copy_free(struct copy *copy);

#endif
