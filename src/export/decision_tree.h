/*
 * A tree of comparisons of sizes, whose leaves list the entries to try. At each tuned shape, the first valid
 * entry in its leaf is the best there, or tied with it. Each boundary lies midway between two tuned sizes, on
 * a logarithmic scale.
 */
#ifndef EXPORT_DECISION_TREE_H
#define EXPORT_DECISION_TREE_H

#include "store/standings.h"

struct decision {
    const struct decision *below, *rest; /* null in a leaf */
    size_t entry;                        /* of the problem */
    struct value boundary;

    struct lineup order; /* of a leaf */
};

/* Over the shapes of this kind. */
const struct decision *decision_tree_new(const struct standings *standings, struct key kind,
                                         struct lineup entries, struct arena *arena) NEVER_NULL;
const struct decision *decision_leaf(const struct decision *tree, const struct value *problem) NEVER_NULL;

#endif
