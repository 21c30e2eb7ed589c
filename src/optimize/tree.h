/* The user's tree, which is only ever read: what a copy of it holds, and whether a copy would be private. */
#ifndef OPTIMIZE_TREE_H
#define OPTIMIZE_TREE_H

#include "optimize/listing.h"

enum { TREE_FILE_LIMIT = 50000 };

struct tree_source {
    const char *path;
    const char *text;      /* as a bundle has it; null if it is too large to read, or is no text */
    struct texts includes; /* the last part of each name */
};

struct tree_link {
    const char *path;
    const char *target;           /* for a copy: relative if it is within the tree, and otherwise absolute */
    struct listed outside_folder; /* that it leads to; its path is null if it leads to none */
};

/* Zero-initialise it. */
struct tree {
    struct arena arena;
    const char *root; /* absolute */
    struct listing files;
    struct tree_source *sources; /* C, C++ and CUDA, with their headers */
    size_t source_count;
    struct tree_link *links;
    size_t link_count;
    struct texts build_folders; /* CMake's, which are left out */
    struct key digest;          /* of the sources and the build files */
};

/* `own_files` are gputune's, and are left out with their journals. It refuses a tree that is past the limits,
 * or that a copy would lead back into. */
bool tree_read(struct tree *tree, const char *root, const struct texts *own_files, uint64_t byte_limit,
               struct error *err);
void tree_free(struct tree *tree);

/* Where the text has the tree's absolute path, and how long that is there. Null if it has none. */
const char *tree_find_own_path(const struct tree *tree, const char *text, size_t *length);
/* Refuses such a text. `what` names it. */
bool tree_check_text(const struct tree *tree, const char *text, const char *what, struct error *err);
/* Refuses if a folder that all copies share, through a link, has gained or lost a file. */
bool tree_check_links_unwritten(const struct tree *tree, struct error *err);

bool path_is_source(const char *path);
/* These files, and the sources that include any of them, however indirectly. */
struct texts tree_dependents(const struct tree *tree, const struct texts *files, struct arena *arena);

#endif
