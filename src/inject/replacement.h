/* A rewritten kernel that takes the place of a program's own, and the file that brings it to the library that
 * does so. */
#ifndef INJECT_REPLACEMENT_H
#define INJECT_REPLACEMENT_H

#include "base/file.h"
#include "base/wire.h"

#define REPLACING_LIBRARY "libgputune-run.so"
#define REPLACING_FILE "GPUTUNE_RUN_REPLACEMENTS"
#define REPLACING_COUNTS "GPUTUNE_RUN_COUNTS" /* a file that holds a struct launch_counts; may be absent */

struct replacement {
    /* What it stands for. The module is known by all that the program gives the driver for it. */
    const char *symbol;
    struct key module;
    uint64_t module_bytes;
    const char *gpu, *driver;
    int64_t cuda_version;

    const char *conditions; /* as rewrite/conditions.h writes them */
    const char *code;
    size_t code_size;
    uint64_t table_offset; /* of the variables' addresses, within the code */
};

/* A launch gets the first one whose conditions it meets. */
struct replacements {
    struct replacement *items;
    size_t count;
};

/* Of the kernels that have a replacement, in all processes. */
struct launch_counts {
    _Atomic uint64_t swapped, passed_over;
};

void replacements_pack(const struct replacements *replacements, struct buf *out);
/* False if the file is damaged, or is from another version. */
bool replacements_unpack(struct mapping file, struct arena *arena, struct replacements *replacements);

#endif
