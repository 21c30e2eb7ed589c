/* Every point, in the space's own order. */
#include "search/strategy.h"

#include <stdlib.h>

struct walk {
    const struct space *space;
    struct space_cursor cursor;
};

static void *start(const struct space *space, const struct forecast *forecast, uint64_t seed)
{
    (void)forecast, (void)seed;
    struct walk *walk = memory_new(1, sizeof *walk);
    walk->space = space;
    return walk;
}

static bool ask(void *state, uint64_t *point)
{
    struct walk *walk = state;
    bool found = space_walk(walk->space, &walk->cursor);
    *point = walk->cursor.point;
    return found;
}

const struct strategy strategy_exhaustive = {"exhaustive", start, ask, .free = free};
