/* Changes to source files, made so that every other byte stays as it is. */
#ifndef SOURCE_EDITS_H
#define SOURCE_EDITS_H

#include "base/key.h"
#include "source/constants.h"

/* The site is counted as in a bundle's text, with no byte-order mark. */
struct edit {
    const char *file;
    struct site site;
    const char *text;
    bool adds_line; /* the text is a new line before the site's, and replaces nothing */
};

/* Zero-initialise it. It is kept in the order of the text. */
struct edits {
    struct edit *items;
    size_t count;
};

void edits_add(struct edits *edits, struct arena *arena, struct edit edit);
struct texts edits_files(const struct edits *edits, struct arena *arena);
/* Of those for one file. Zero if there are none. */
struct key edits_key(const struct edits *edits, const char *file);

/* Appends the file's text, edited. It fails if the text is not what the edits were made for. */
bool edits_apply(const struct edits *edits, const char *file, const char *text, struct buf *out,
                 struct error *err);
/* Appends the same change as a unified diff for `patch -p1`, in which the file is called `name`. */
bool edits_diff(const struct edits *edits, const char *file, const char *name, const char *text,
                struct buf *out, struct error *err);

#endif
