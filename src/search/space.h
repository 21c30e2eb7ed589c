/*
 * The valid points of a space. Parameters that no constraint ties together form separate groups, and
 * each group is listed alone, so a huge space of small groups is counted and sampled without listing it.
 */
#ifndef SEARCH_SPACE_H
#define SEARCH_SPACE_H

#include "base/stats.h"
#include "expr/expr.h"

/* The values that a parameter or a problem entry takes. */
struct axis {
    const struct value *values;
    size_t count;
};

/* With this value first, if the axis lacks it. */
struct axis axis_with(struct axis axis, struct value value, struct arena *arena);

/* A point is a number whose digits, the first parameter's the highest, index the parameters' values. */
struct space {
    struct texts names;
    struct axis axes[NAME_LIMIT];
    uint64_t strides[NAME_LIMIT];
    uint64_t total; /* before constraints */
    uint64_t valid; /* if counted */
    bool counted;
    bool listed;                   /* space_nth works */
    uint64_t share_low, share_end; /* the hashes of the points in this process's share */
    struct space_groups *groups;
};

/* All that it is given must outlive it. Refuses a space of 2^63 points or more. */
struct space *space_new(const struct texts *names, const struct axis *axes,
                        const struct expr *const *constraints, size_t constraint_count,
                        const struct bindings *bindings, struct error *err);
/* A space of just these points. Set them before any other use. */
struct space *space_new_of_points(const struct texts *names, const struct axis *axes, struct error *err);
void space_set_points(struct space *space, const uint64_t *points, size_t count);
void space_free(struct space *space);

/* Which of its values the parameter has at this point. */
static inline size_t space_digit(const struct space *space, uint64_t point, size_t parameter)
{
    return point / space->strides[parameter] % space->axes[parameter].count;
}

static inline uint64_t space_with_digit(const struct space *space, uint64_t point, size_t parameter,
                                        size_t digit)
{
    return point + (digit - space_digit(space, point, parameter)) * space->strides[parameter];
}

const struct value *space_values(const struct space *space, uint64_t point, struct arena *arena) NEVER_NULL;
/* False if a value is not on its axis. The point need not be valid. */
bool space_point_of(const struct space *space, const struct value *values, uint64_t *point);

bool space_contains(const struct space *space, uint64_t point);
uint64_t space_nth(const struct space *space, uint64_t rank);
/* False if none was found. In a space that is not listed, it is the first that a search meets. */
bool space_first(const struct space *space, uint64_t *point);

struct space_cursor {
    uint64_t point, visited;
};
/* From a zeroed cursor, visits each valid point once. False after the last. */
bool space_walk(const struct space *space, struct space_cursor *cursor);
/* Uniform if the space is listed. False if none was found. */
bool space_sample(const struct space *space, struct random *random, uint64_t *point);

/*
 * Keeps one of `count` nearly equal shares, and gives its size, or zero if that is unknown. Only
 * space_contains and space_sample apply it. A share of 2N shares lies within one of N.
 */
uint64_t space_take_share(struct space *space, uint64_t index, uint64_t count);
bool space_in_share(const struct space *space, uint64_t point);

#endif
