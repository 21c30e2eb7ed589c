/* A space file and every source and header that it reaches. The store keeps it, so export needs no others. */
#ifndef SOURCE_BUNDLE_H
#define SOURCE_BUNDLE_H

#include "source/edits.h"

enum { BUNDLE_FILE_LIMIT = 16 << 20, BUNDLE_TOTAL_LIMIT = 64 << 20 };

/* Where a bundle looks for a file that it does not hold yet. */
enum origin { ORIGIN_DISK, ORIGIN_BUILT_IN, ORIGIN_NOWHERE };

struct bundle_file {
    const char *path; /* relative to the space file's folder */
    const char *text; /* with no byte-order mark, and with Unix line ends */
    size_t size;
};

struct bundle {
    struct arena *arena;
    enum origin origin;
    const char *folder;
    struct bundle_file *files; /* the space file is first */
    size_t file_count, total_size;
    struct edits for_compiler; /* put a macro in place of each constant that is tuned */
};

/* Such a file is kept byte for byte. */
bool path_is_cubin(const char *path);
bool bundle_has(const struct bundle *bundle, const char *path);
bool bundle_read(struct bundle *bundle, const char *path, struct bundle_file *file, struct error *err);
/* The same, with the edits for the compiler made. */
bool bundle_read_edited(struct bundle *bundle, const char *path, struct bundle_file *file, struct error *err);
/* Refuses a source that no compiler can read, such as one in UTF-16. */
bool bundle_check_text(const struct bundle *bundle, struct bundle_file file, struct error *err);
/* The path as the user would type it. */
const char *bundle_locate(const struct bundle *bundle, const char *path) NEVER_NULL;
struct key bundle_key(const struct bundle *bundle);

#endif
