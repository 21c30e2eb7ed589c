/* Search strategies, as ask and tell. They never own the loop. */
#ifndef SEARCH_STRATEGY_H
#define SEARCH_STRATEGY_H

#include "search/forecast.h"

struct strategy {
    const char *name;
    /* The caller keeps the forecast up to date. */
    void *(*start)(const struct space *space, const struct forecast *forecast, uint64_t seed);
    /* Offers a valid point that it has not offered before. False when it has none left. */
    bool (*ask)(void *state, uint64_t *point);
    /*
     * A failed variant costs INFINITY. Results come in any order, some time after their ask, and also for
     * points that the caller chose itself. Null if it does not learn.
     */
    void (*tell)(void *state, uint64_t point, double cost);
    /* Gives a cost at a like shape, as a multiple of the best there. Null if it does not learn. */
    void (*hint)(void *state, uint64_t point, double ratio);
    void (*free)(void *state);
};

extern const struct strategy strategy_exhaustive, strategy_random, strategy_model;
/* Ends with null. */
extern const struct strategy *const strategies[];

/* Null if there is none of that name. */
const struct strategy *strategy_find(const char *name);

#endif
