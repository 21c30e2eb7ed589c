/*
 * Which of the program's handles stand for kernels that have replacements. The driver cannot be asked what a
 * module was loaded from, so this follows each handle from the load. Any thread may call these, and finding
 * takes no lock.
 */
#ifndef INJECT_RUN_ORIGINALS_H
#define INJECT_RUN_ORIGINALS_H

#include "cuda/relay.h"
#include "inject/run/stock.h"

struct original {
    void *handle;
    const void *root;              /* the module or the library that was loaded */
    struct key module;             /* zeros if no replacement is for a module of its size */
    uint64_t context_id;           /* zero for a library or one of its kernels, which serve every context */
    const char *symbol;            /* null for a module or a library */
    struct stocked **replacements; /* none if they are all for another build */
    size_t replacement_count;
};

void originals_note_load(void *handle, const void *image, bool is_library);
/* `name` is null for a library's module, and for a kernel's function. */
void originals_note_member(void *handle, const void *owner, const char *name, bool has_context);
void originals_note_unload(const void *handle);

/* Null if it is no kernel with a replacement. What it gives is never freed. */
const struct original *originals_find(const void *handle);
/* Also finds a function that the driver has made from a library's kernel by itself, as it does for a graph.
 */
const struct original *originals_find_function(CUfunction function);

/* Zero if there is none. A context's address may be used again, and its id never is. */
uint64_t current_context_id(void);

#endif
