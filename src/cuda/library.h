/* Opens a shared library at run time, and fills a struct of function pointers from a table. */
#ifndef CUDA_LIBRARY_H
#define CUDA_LIBRARY_H

#include "base/memory.h"

struct symbol_row {
    const char *name;
    size_t offset; /* of its pointer in the struct */
};

/* Gives the handle, or null. A missing symbol is an error that names it. */
void *library_open(const char *path, const struct symbol_row *rows, size_t count, void *functions,
                   struct error *err);
/* Fills in those of the rows that the library has. */
void library_find_optional(void *handle, const struct symbol_row *rows, size_t count, void *functions);
/* The real path of the file that holds this function. */
const char *library_path(struct arena *arena, const void *function) NEVER_NULL;
void library_close(void *handle);

#endif
