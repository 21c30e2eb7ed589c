/* Keeps a program's replacements in the store. */
#ifndef OPTIMIZE_BINARY_STORED_H
#define OPTIMIZE_BINARY_STORED_H

#include "optimize/binary/rewritten_program.h"
#include "store/store.h"

/* They take the place of those that were saved for the same subject. There may be none. */
bool replacements_save(struct store *store, const char *subject, const struct rewritten_program *program,
                       struct error *err);
/* Those of every subject, but none for a kernel whose rewrite changed the output of any. */
bool replacements_load(struct store *store, struct arena *arena, struct replacements *replacements,
                       struct error *err);

#endif
