/* How a variant is written into the user's own files. */
#ifndef SPACE_CONSTANTS_H
#define SPACE_CONSTANTS_H

#include "space/spec.h"

/* What a site holds: a number or a bool, and otherwise its text as a word. */
struct value site_value(struct site site, struct arena *arena);
/* The value as the site would spell it, with its suffix. The site's own text, if that is the same value. */
const char *site_text_for(struct site site, struct value value, struct arena *arena) NEVER_NULL;
const char *constant_text(const struct constant *constant, const struct bindings *bindings,
                          struct arena *arena, struct error *err);

struct source_changes {
    struct edits edits;  /* their files are named as in the bundle */
    const char *options; /* a program's options for nvcc, unless the edits hold them; or empty */
};

bool spec_changes(const struct spec *spec, const struct bindings *bindings, struct arena *arena,
                  struct source_changes *changes, struct error *err);

/* Equal only for the same changes, and never zero. */
struct key source_changes_key(const struct source_changes *changes);

#endif
