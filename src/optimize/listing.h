/* All that is in a folder, at one moment. Links are listed, and not followed. */
#ifndef OPTIMIZE_LISTING_H
#define OPTIMIZE_LISTING_H

#include "base/key.h"
#include "base/text.h"

#include <sys/stat.h>

struct listed {
    const char *path; /* from the folder */
    mode_t mode;
    uint64_t bytes;
    struct timespec modified;
};

/* Zero-initialised, it is empty. */
struct listing {
    struct arena arena;
    struct listed *items; /* by name, and each folder before its content */
    size_t count;
    uint64_t bytes;
    struct map by_path;
};

enum admission { LISTING_TAKES, LISTING_SKIPS, LISTING_FAILS };

/* Zero-initialised, it takes all. */
struct listing_filter {
    enum admission (*judge)(void *context, const struct listing *so_far, const struct listed *item,
                            struct error *err);
    void *context;
};

/* Replaces what the listing had. Sockets, pipes and devices are left out. */
bool listing_read(struct listing *listing, const char *folder, struct listing_filter filter,
                  struct error *err);
void listing_free(struct listing *listing);

/* Null if it is absent. */
const struct listed *listing_find(const struct listing *listing, const char *path);
/* Whether this file is absent from an earlier listing, or has been written since. */
bool listing_lacks(const struct listing *earlier, const struct listed *item);
/* False if the file is gone. */
bool listed_read(struct listed *item, const char *path, const char *full_path);
bool listed_is_same(const struct listed *a, const struct listed *b);

#endif
