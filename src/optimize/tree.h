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
    const char *target;        /* for a copy: relative if it is within the tree, and otherwise absolute */
    struct key shared_content; /* of the folder outside the tree that it leads to; zero if there is none */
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
    struct texts build_texts;   /* of the makefiles and scripts */
    struct key digest;          /* of the sources and the build files */
};

/* `own_files` are gputune's, and are left out with their journals. It refuses a tree that is past the limits,
 * or that a copy would lead back into. */
bool tree_read(struct tree *tree, const char *root, const struct texts *own_files, uint64_t byte_limit,
               struct error *err);
void tree_free(struct tree *tree);

/* Refuses if something has been built in the tree since it was read, or written to a folder that it links to.
 */
bool tree_check_unwritten(const struct tree *tree, struct error *err);
/* Of the data files and scripts that the command names. */
struct key tree_named_files_key(const struct tree *tree, const char *command);

bool path_is_source(const char *path);

#endif
