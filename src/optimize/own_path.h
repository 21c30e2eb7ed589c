/* Finds a tree's own path in a text. From a copy of the tree, it would lead back to the user's files. */
#ifndef OPTIMIZE_OWN_PATH_H
#define OPTIMIZE_OWN_PATH_H

#include "base/error.h"

#include <stddef.h>

/* Where the text has the absolute path, and how long that is there. Null if it has none. */
const char *own_path_find(const char *root, const char *text, size_t *length);
/* Fails if the text has that, or the path from $HOME. `what` names the text. */
bool own_path_refuse(const char *root, const char *text, const char *what, struct error *err);

#endif
