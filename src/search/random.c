/* Every point, in a seeded random order. */
#include "search/strategy.h"

#include <stdlib.h>

enum { REPEAT_LIMIT = 1000 };

struct shuffle {
    const struct space *space;
    struct random random;
    uint64_t drawn;
    /* In a listed space, the ranks that have moved. Otherwise the points drawn. */
    struct map memory;
};

static void *start(const struct space *space, const struct forecast *forecast, uint64_t seed)
{
    (void)forecast;
    struct shuffle *shuffle = memory_new(1, sizeof *shuffle);
    shuffle->space = space;
    shuffle->random.state = seed;
    return shuffle;
}

static size_t rank_at(const struct shuffle *shuffle, uint64_t position)
{
    size_t rank = position;
    map_find(&shuffle->memory, key_of_number(position), &rank);
    return rank;
}

/* One step of a Fisher-Yates shuffle, which stores only the ranks that it has moved. */
static bool draw_listed(struct shuffle *shuffle, uint64_t *point)
{
    const struct space *space = shuffle->space;
    while (shuffle->drawn < space->valid) {
        uint64_t position = shuffle->drawn + random_below(&shuffle->random, space->valid - shuffle->drawn);
        *point = space_nth(space, rank_at(shuffle, position));
        map_put(&shuffle->memory, key_of_number(position), rank_at(shuffle, shuffle->drawn++));
        if (space_in_share(space, *point))
            return true;
    }
    return false;
}

/* Samples until a point is new. After many repeats in a row, the space is taken to be used up. */
static bool draw_unlisted(struct shuffle *shuffle, uint64_t *point)
{
    for (int repeats = 0; repeats < REPEAT_LIMIT; repeats++) {
        if (!space_sample(shuffle->space, &shuffle->random, point))
            return false;
        if (map_add(&shuffle->memory, key_of_number(*point)))
            return true;
    }
    return false;
}

static bool ask(void *state, uint64_t *point)
{
    struct shuffle *shuffle = state;
    return shuffle->space->listed ? draw_listed(shuffle, point) : draw_unlisted(shuffle, point);
}

static void release(void *state)
{
    map_free(&((struct shuffle *)state)->memory);
    free(state);
}

const struct strategy strategy_random = {"random", start, ask, .free = release};
