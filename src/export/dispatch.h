/* Chooses what a header holds beyond, or in place of, each run's winner. */
#ifndef EXPORT_DISPATCH_H
#define EXPORT_DISPATCH_H

#include "export/decision_tree.h"
#include "export/entries.h"

/* What the lookup gives at one tuned shape. */
struct served {
    const struct standing *by;     /* null if nothing is valid there */
    const struct showing *showing; /* null if that was not timed there */
    bool is_fallback;
};

struct gpu_dispatch {
    struct standings standings;
    struct lineup entries, fallbacks;
    size_t first_entry, first_fallback; /* their places among the header's */
    struct kind_tree {
        struct key kind;
        const struct decision *root;
    } * trees;
    size_t tree_count;
    struct served *served; /* by shape */
    struct loss_summary {
        double mean, worst; /* over the shapes with a time; the first is weighted */
        size_t untimed;
    } loss, *by_count; /* the second is for one entry, two, and so on */
    size_t by_count_count;
};

/* It has no GPUs unless the entries are limited. */
struct dispatch {
    struct gpu_dispatch *gpus;
    size_t count;
};

struct dispatch_settings {
    uint64_t max_entries; /* for each GPU; zero keeps every winner */
    bool needs_code;      /* only variants whose code is stored will do */
};

/* Replaces the entries if they are limited, and adds the fallbacks after them. */
bool dispatch_choose(struct entries *entries, struct dispatch_settings settings, struct dispatch *dispatch,
                     struct error *err);
/* Its place among the header's entries and fallbacks. */
size_t dispatch_index(const struct gpu_dispatch *gpu, const struct standing *standing);

#endif
