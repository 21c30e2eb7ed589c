/* Matches a `file` or an `expect` file to its buffer, and hashes it. The worker reads the data itself. */
#ifndef SPACE_DATA_FILE_H
#define SPACE_DATA_FILE_H

#include "space/spec.h"

/* A buffer while it is built from its spec. */
struct making {
    const struct spec *spec;
    const struct buffer_spec *from;
    const struct bindings *bindings;
    bool is_tuned_size, has_type, has_count;
    struct buffer *buffer;
    struct arena *arena;
    struct error *err;
};

/* The buffer takes its type and count from the file if it has none yet; otherwise they must agree. */
bool data_file_open(struct making *making, const char *path, struct data_file *file);
/* The same for expected values, which may be wider floats than the buffer's. */
bool data_file_open_expected(struct making *making, const char *path, struct data_file *file);

#endif
