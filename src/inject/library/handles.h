/* What the library remembers of the driver's handles. Any thread may use a table. */
#ifndef INJECT_LIBRARY_HANDLES_H
#define INJECT_LIBRARY_HANDLES_H

#include <stdint.h>

/* Zero-initialise it. */
struct handles {
    void *tree;
};

/* Replaces what was known of the handle. The table does not own `value`. */
void handles_put(struct handles *handles, uint64_t handle, void *value);
/* Null if nothing is known. */
void *handles_find(struct handles *handles, uint64_t handle);
void handles_forget_all(struct handles *handles);

#endif
