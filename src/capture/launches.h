/* What the injected library recorded of a program's kernels, and of the one launch that it captured. */
#ifndef CAPTURE_LAUNCHES_H
#define CAPTURE_LAUNCHES_H

#include "capture/profile.h"
#include "inject/injection.h"

/* A pointer, `at` bytes into a parameter or a region. */
struct link {
    uint64_t at, region, into;
    bool is_host;
};

struct links {
    struct link *items;
    size_t count;
};

struct seen_parameter {
    const unsigned char *bytes;
    size_t size;
    struct links links;
};

struct seen_region {
    uint64_t bytes, first_change, end_of_changes; /* the end is zero if it is unchanged */
    const char *symbol;                           /* its linked name, if it is a variable; or empty */
    bool is_managed;
    bool has_unfollowed; /* it is too large to be a table, and seems to hold pointers */
    struct links links;
};

struct seen_launch {
    const char *symbol, *name; /* as linked, and demangled; null if no launch was chosen */
    struct launch launch;
    struct seen_parameter *parameters;
    size_t parameter_count;
    struct seen_region *regions;
    size_t region_count;
    bool is_complete;
    struct error refusal; /* its kind is zero if there was none */
};

bool launches_watch(struct injection *injection, struct arena *arena, struct program_profile *profile,
                    struct seen_launch *seen, struct error *err);

#endif
