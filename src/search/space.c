#include "search/space.h"

#include "search/solver.h"

#include <stdlib.h>
#include <string.h>

enum {
    LISTED_LIMIT = 4 << 20,     /* codes, over all groups */
    LISTING_BUDGET = 100000000, /* the solver's units, each a few nanoseconds */
    SEARCH_BUDGET = 20000000,
    ATTEMPT_BUDGET = 100000,
    SAMPLE_ATTEMPTS = 100,
    EXACT_SHARE_LIMIT = 1 << 20, /* points; in a larger space, chance makes the shares even */
    SHARE_ATTEMPTS = 100000,
};

static const uint64_t HASH_END = UINT64_C(1) << 53; /* a double holds any hash */

/* Parameters that constraints tie together. A valid point is the sum of one valid code from each group. */
struct group {
    uint64_t members;
    struct solver *solver; /* null where the points were given */
    uint64_t *codes;       /* null if it is not listed */
    size_t count;
    struct map ranks; /* from code to rank, where the points were given */
    bool has_first;
    uint64_t first;
};

struct space_groups {
    struct group items[NAME_LIMIT];
    size_t count;
    bool empty; /* a constraint with no parameters is false */
};

const struct value *space_values(const struct space *space, uint64_t point, struct arena *arena)
{
    struct value *values = arena_new(arena, space->names.count, sizeof *values);
    for (size_t i = 0; i < space->names.count; i++)
        values[i] = space->axes[i].values[space_digit(space, point, i)];
    return values;
}

bool space_point_of(const struct space *space, const struct value *values, uint64_t *point)
{
    *point = 0;
    for (size_t i = 0; i < space->names.count; i++) {
        size_t digit = values_find(space->axes[i].values, space->axes[i].count, values[i]);
        if (digit == space->axes[i].count)
            return false;
        *point += digit * space->strides[i];
    }
    return true;
}

struct space *space_new_of_points(const struct texts *names, const struct axis *axes, struct error *err)
{
    struct space *space = memory_new(1, sizeof *space);
    *space = (struct space){.names = *names,
                            .total = 1,
                            .valid = 1,
                            .counted = true,
                            .listed = true,
                            .share_end = HASH_END,
                            .groups = memory_new(1, sizeof *space->groups)};
    for (size_t i = names->count; i-- > 0;) {
        space->axes[i] = axes[i];
        space->strides[i] = space->total;
        if (__builtin_mul_overflow(space->total, axes[i].count, &space->total) || space->total > INT64_MAX) {
            error_write(err, ERROR_INPUT, "the parameters make more points than the limit of 2^63");
            space_free(space);
            return NULL;
        }
    }
    return space;
}

static uint64_t tied_to(size_t parameter, const struct expr *const *constraints, size_t count)
{
    uint64_t members = UINT64_C(1) << parameter;
    for (uint64_t before = 0; members != before;) {
        before = members;
        for (size_t i = 0; i < count; i++)
            if (constraints[i]->uses.parameters & members)
                members |= constraints[i]->uses.parameters;
    }
    return members;
}

/* Goes on to the next valid code, skipping those at which a constraint raises an error. */
static bool search_on(const struct group *group, int64_t budget, uint64_t *code)
{
    struct error ignored;
    enum solver_status status;
    while ((status = solver_next(group->solver, &budget, code, &ignored)) == SOLVER_FAILED)
        continue;
    return status == SOLVER_FOUND;
}

static bool sample_group(const struct group *group, struct random *random, uint64_t *code)
{
    if (group->codes) {
        *code = group->codes[random_below(random, group->count)];
        return true;
    }
    for (int attempt = 0; attempt < SAMPLE_ATTEMPTS; attempt++) {
        solver_restart(group->solver, random);
        if (search_on(group, ATTEMPT_BUDGET, code))
            return true;
    }
    return false;
}

struct allowance {
    int64_t budget;
    size_t codes;
};

/* Counts the group's codes while the budget lasts, and keeps them if all fit. Otherwise it is not listed. */
static bool list_group(struct space *space, struct group *group, struct allowance *allowance,
                       struct error *err)
{
    enum solver_status status;
    bool keeping = true;
    uint64_t code = 0;
    size_t kept = 0;
    /* A lone parameter is always listed, whatever earlier groups have spent. */
    allowance->budget += LIST_LIMIT;
    allowance->codes += LIST_LIMIT;
    solver_restart(group->solver, NULL);
    while ((status = solver_next(group->solver, &allowance->budget, &code, err)) == SOLVER_FOUND) {
        if (!group->has_first)
            group->first = code;
        group->has_first = true;
        group->count++;
        allowance->budget -= 2;
        keeping &= kept < allowance->codes;
        if (keeping)
            *HEAP_PUSH(group->codes, kept) = code;
    }
    space->counted &= status == SOLVER_DONE;
    space->valid *= group->count;
    allowance->budget = MAX(allowance->budget, 0);
    if (keeping && status == SOLVER_DONE) {
        allowance->codes -= kept;
        return true;
    }
    free(group->codes);
    group->codes = NULL;
    space->listed = false;
    struct random random = {1};
    if (!group->has_first && status == SOLVER_GAVE_UP)
        group->has_first = sample_group(group, &random, &group->first);
    return status != SOLVER_FAILED;
}

static bool find_groups(struct space *space, const struct expr *const *constraints, size_t count,
                        const struct bindings *bindings, struct error *err)
{
    struct space_groups *groups = space->groups;
    for (size_t i = 0; i < count && !groups->empty; i++) {
        bool holds = true;
        if (!constraints[i]->uses.parameters && !expr_truth(constraints[i], bindings, &holds, err))
            return false;
        groups->empty = !holds;
    }
    struct allowance allowance = {LISTING_BUDGET, LISTED_LIMIT};
    uint64_t grouped = 0;
    for (size_t i = 0; i < space->names.count && !groups->empty; i++) {
        if (grouped >> i & 1)
            continue;
        struct group *group = &groups->items[groups->count++];
        group->members = tied_to(i, constraints, count);
        group->solver = solver_new(space, group->members, constraints, count, bindings);
        grouped |= group->members;
        if (!list_group(space, group, &allowance, err))
            return false;
        groups->empty = !group->has_first;
    }
    if (groups->empty || !space->counted)
        space->valid = 0;
    return true;
}

struct space *space_new(const struct texts *names, const struct axis *axes,
                        const struct expr *const *constraints, size_t constraint_count,
                        const struct bindings *bindings, struct error *err)
{
    struct space *space = space_new_of_points(names, axes, err);
    if (!space || find_groups(space, constraints, constraint_count, bindings, err))
        return space;
    space_free(space);
    return NULL;
}

void space_set_points(struct space *space, const uint64_t *points, size_t count)
{
    struct group *group = space->groups->items;
    *group =
        (struct group){.members = UINT64_MAX, .codes = memory_new(count, sizeof *points), .count = count};
    for (size_t i = 0; i < count; i++) {
        group->codes[i] = points[i];
        map_put(&group->ranks, key_of_number(points[i]), i);
    }
    space->groups->count = 1;
    space->groups->empty = !count;
    space->valid = count;
}

void space_free(struct space *space)
{
    for (size_t i = 0; space && i < space->groups->count; i++) {
        solver_free(space->groups->items[i].solver);
        free(space->groups->items[i].codes);
        map_free(&space->groups->items[i].ranks);
    }
    if (space)
        free(space->groups);
    free(space);
}

static bool group_contains(const struct group *group, uint64_t point)
{
    return group->solver ? solver_accepts(group->solver, point)
                         : map_find(&group->ranks, key_of_number(point), NULL);
}

bool space_contains(const struct space *space, uint64_t point)
{
    for (size_t i = 0; i < space->groups->count; i++)
        if (!group_contains(&space->groups->items[i], point))
            return false;
    return !space->groups->empty && space_in_share(space, point);
}

uint64_t space_nth(const struct space *space, uint64_t rank)
{
    uint64_t point = 0;
    for (size_t i = space->groups->count; i-- > 0; rank /= space->groups->items[i].count)
        point += space->groups->items[i].codes[rank % space->groups->items[i].count];
    return point;
}

bool space_first(const struct space *space, uint64_t *point)
{
    *point = 0;
    for (size_t i = 0; i < space->groups->count; i++) {
        const struct group *group = &space->groups->items[i];
        uint64_t lowest = group->first;
        for (size_t k = 0; group->codes && k < group->count; k++)
            lowest = k ? MIN(lowest, group->codes[k]) : group->codes[0];
        *point += lowest;
    }
    return !space->groups->empty;
}

static uint64_t group_code(const struct space *space, const struct group *group, uint64_t point)
{
    uint64_t code = 0;
    for (size_t i = 0; i < space->names.count; i++)
        if (group->members >> i & 1)
            code += space_digit(space, point, i) * space->strides[i];
    return code;
}

bool space_walk(const struct space *space, struct space_cursor *cursor)
{
    const struct space_groups *groups = space->groups;
    if (groups->empty || (space->listed && cursor->visited == space->valid))
        return false;
    if (space->listed) {
        cursor->point = space_nth(space, cursor->visited++);
        return true;
    }
    if (!cursor->visited++) {
        for (size_t i = 0; i < groups->count; i++)
            cursor->point += groups->items[i].first;
        return true;
    }
    /* Like an odometer: the last group advances, and one that runs out starts over and carries. */
    for (size_t i = groups->count; i-- > 0;) {
        const struct group *group = &groups->items[i];
        uint64_t code = group_code(space, group, cursor->point), next = 0;
        solver_accepts(group->solver, code);
        bool advanced = search_on(group, SEARCH_BUDGET, &next);
        cursor->point += (advanced ? next : group->first) - code;
        if (advanced)
            return true;
    }
    return false;
}

static bool sample_anywhere(const struct space *space, struct random *random, uint64_t *point)
{
    *point = 0;
    for (size_t i = 0; i < space->groups->count && !space->groups->empty; i++) {
        uint64_t code = 0;
        if (!sample_group(&space->groups->items[i], random, &code))
            return false;
        *point += code;
    }
    return !space->groups->empty;
}

bool space_sample(const struct space *space, struct random *random, uint64_t *point)
{
    for (int attempt = 0; attempt < SHARE_ATTEMPTS && sample_anywhere(space, random, point); attempt++)
        if (space_in_share(space, *point))
            return true;
    return false;
}

static uint64_t hash_of(uint64_t point)
{
    return random_next(&(struct random){point}) % HASH_END;
}

bool space_in_share(const struct space *space, uint64_t point)
{
    return space->share_end - space->share_low == HASH_END ||
           (space->share_low <= hash_of(point) && hash_of(point) < space->share_end);
}

/* Where share `index` starts, when `whole` things are cut into `count` shares. */
static uint64_t share_start(uint64_t whole, uint64_t index, uint64_t count)
{
    return (uint64_t)(((unsigned __int128)whole * index + count - 1) / count);
}

/* Cuts the points' sorted hashes, so that the shares differ by at most one point. */
static uint64_t take_exact_share(struct space *space, uint64_t index, uint64_t count)
{
    struct scored *hashes = memory_new(space->valid, sizeof *hashes);
    for (size_t rank = 0; rank < space->valid; rank++)
        hashes[rank].score = (double)hash_of(space_nth(space, rank));
    scored_sort(hashes, space->valid);
    uint64_t first = share_start(space->valid, index, count),
             end = share_start(space->valid, index + 1, count);
    space->share_low = first == space->valid ? HASH_END : (uint64_t)hashes[first].score;
    space->share_end = end == space->valid ? HASH_END : (uint64_t)hashes[end].score;
    free(hashes);
    return end - first;
}

/* A share is a range of the points' hashes. */
uint64_t space_take_share(struct space *space, uint64_t index, uint64_t count)
{
    if (space->listed && space->valid <= EXACT_SHARE_LIMIT)
        return take_exact_share(space, index, count);
    space->share_low = share_start(HASH_END, index, count);
    space->share_end = share_start(HASH_END, index + 1, count);
    return 0;
}

struct axis axis_with(struct axis axis, struct value value, struct arena *arena)
{
    if (values_find(axis.values, axis.count, value) < axis.count)
        return axis;
    struct value *values = arena_new(arena, axis.count + 1, sizeof *values);
    values[0] = value;
    memcpy(values + 1, axis.values, axis.count * sizeof *values);
    return (struct axis){values, axis.count + 1};
}
