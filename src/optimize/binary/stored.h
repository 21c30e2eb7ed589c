/* Keeps a program's replacements in the store. */
#ifndef OPTIMIZE_BINARY_STORED_H
#define OPTIMIZE_BINARY_STORED_H

#include "inject/replacement.h"
#include "store/store.h"

/* They take the place of those that were saved for the same subject. There may be none. */
bool replacements_save(struct store *store, const char *subject, const struct replacements *replacements,
                       struct error *err);
/* Those of every subject. */
bool replacements_load(struct store *store, struct arena *arena, struct replacements *replacements,
                       struct error *err);

#endif
