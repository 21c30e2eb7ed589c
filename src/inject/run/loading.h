/* Loads a replacement into a context, when a launch there first needs it. */
#ifndef INJECT_RUN_LOADING_H
#define INJECT_RUN_LOADING_H

#include "inject/run/originals.h"

struct loaded {
    CUfunction function; /* null if it is for another GPU or driver, or could not be loaded */
    size_t *offsets;     /* for each condition, that of its argument among all the packed ones */
    uint64_t context_id;
    const struct original *owner; /* whose variables it uses; null if it uses none */
    struct loaded *next;
};

/* The context must be the current one. Null if the replacement cannot be used there. */
const struct loaded *loaded_find(struct stocked *stocked, const struct original *original,
                                 uint64_t context_id);

#endif
