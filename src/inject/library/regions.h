/* The memory that a job's launches can reach. A failure's message is for the user. */
#ifndef INJECT_LIBRARY_REGIONS_H
#define INJECT_LIBRARY_REGIONS_H

#include "cuda/inspector.h"
#include "inject/library/allocations.h"

/* An allocation, a part of a pool, a variable, or a CUDA array, whose handle is its base. */
struct region {
    struct span span;
    uint64_t row_bytes, rows; /* of an array's slice */
    size_t number;
};

struct regions {
    size_t job;
    struct region **items;
    size_t count, saved_count;
    void *tree; /* of those with an address */
    uint64_t bytes;
    bool cuts_pools;   /* whole allocations would be past the limit */
    bool is_following; /* a pointer in memory may be stale, so what would pass the limit is only left out */
    bool has_left_out;
    size_t logged_pointers;
    struct arena arena;
};

/* Does nothing if it is there already. `symbol` is a variable's linked name, or empty. */
bool regions_add(struct regions *regions, struct region region, const char *symbol, struct error *err);
/* Adds what the word points to, if it is an address. */
bool regions_add_pointer(struct regions *regions, uint64_t word, struct error *err);
/* The same for a launch's arguments, which it sorts. */
bool regions_add_pointers(struct regions *regions, uint64_t *words, size_t count, struct error *err);
/* Adds and logs what some of a region's content points to. `holds_pointers` carries over between its parts.
 */
bool regions_follow(struct regions *regions, const struct region *from, const uint64_t *words, size_t count,
                    bool *holds_pointers, struct error *err);

#endif
