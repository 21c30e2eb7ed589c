#include "export/decision_tree.h"

#include "space/shapes.h"
#include "store/fallbacks.h"

#include <math.h>

/* At one node, along one size. */
enum { BOUNDARY_LIMIT = 32 };
/* A leaf lists the entries that its shapes need, and then others until it has this many. */
enum { USUAL_ORDER = 3 };
static const double TIE = 0.005, UNTIMED_REGRET = 100, FAILED_REGRET = 10000;

struct growing {
    const struct standings *standings;
    struct lineup entries;
    double *regrets; /* by shape and entry: its loss against the best entry; NaN where it is not valid */
    uint64_t sizes;
    struct arena *arena;
};

struct group {
    size_t *shapes;
    size_t count;
};

static const struct value *problem_of(const struct growing *growing, size_t shape)
{
    return growing->standings->shapes[shape].run->task.problem;
}

static double *regret_of(const struct growing *growing, size_t shape, size_t entry)
{
    return &growing->regrets[shape * growing->entries.count + entry];
}

static void find_regrets(struct growing *growing, size_t shape)
{
    const struct standing *best = lineup_best_at(growing->entries, shape);
    for (size_t i = 0; i < growing->entries.count; i++) {
        const struct showing *showing = standing_at(growing->entries.items[i], shape);
        double *regret = regret_of(growing, shape, i);
        if (showing)
            *regret = (1 + showing->loss) / (1 + standing_at(best, shape)->loss) - 1;
        else if (!standing_is_valid_at(growing->standings, growing->entries.items[i],
                                       problem_of(growing, shape)))
            *regret = NAN;
        else if (standing_failure_at(growing->entries.items[i], shape))
            *regret = FAILED_REGRET;
        else
            *regret = best ? UNTIMED_REGRET : 0;
    }
}

/* Over the shapes at which it is valid; infinite if there are none. */
static double mean_regret(const struct growing *growing, struct group group, size_t entry)
{
    double sum = 0, count = 0;
    for (size_t i = 0; i < group.count; i++) {
        const double regret = *regret_of(growing, group.shapes[i], entry);
        sum += isnan(regret) ? 0 : regret;
        count += !isnan(regret);
    }
    return count > 0 ? sum / count : INFINITY;
}

/* Of the entries not yet taken; the count of entries if none is valid at any of the shapes. */
static size_t take_best(const struct growing *growing, struct group group, bool *is_taken)
{
    size_t best = growing->entries.count;
    double least = INFINITY;
    for (size_t i = 0; i < growing->entries.count; i++) {
        const double regret = is_taken[i] ? INFINITY : mean_regret(growing, group, i);
        best = regret < least ? i : best;
        least = fmin(least, regret);
    }
    is_taken[best] = true;
    return best;
}

/* Orders the entries for a leaf of these shapes, unless `order` is null. Returns their regret beyond ties. */
static double order_entries(const struct growing *growing, struct group group, struct lineup *order)
{
    struct arena scratch = {0};
    const size_t none = growing->entries.count;
    struct group left = {arena_copy(&scratch, group.shapes, group.count * sizeof(size_t)), group.count};
    bool *is_taken = arena_new(&scratch, none + 1, sizeof *is_taken);
    double total = 0;
    for (size_t entry = 0; (entry = take_best(growing, left, is_taken)) != none;) {
        size_t kept = 0;
        for (size_t i = 0; i < left.count; i++) {
            const double regret = *regret_of(growing, left.shapes[i], entry);
            if (isnan(regret))
                left.shapes[kept++] = left.shapes[i];
            total += regret > TIE ? regret : 0;
        }
        left.count = kept;
        if (order)
            lineup_add(order, growing->entries.items[entry], growing->arena);
    }
    for (size_t entry = 0;
         order && order->count < USUAL_ORDER && (entry = take_best(growing, group, is_taken)) != none;)
        lineup_add(order, growing->entries.items[entry], growing->arena);
    arena_free(&scratch);
    return total;
}

static double size_at(const struct growing *growing, struct group group, size_t place, size_t entry)
{
    return value_as_real(problem_of(growing, group.shapes[place])[entry]);
}

static void sort_by_size(const struct growing *growing, struct group group, size_t entry)
{
    struct arena scratch = {0};
    struct scored *order = arena_new(&scratch, group.count, sizeof *order);
    for (size_t i = 0; i < group.count; i++)
        order[i] = (struct scored){size_at(growing, group, i, entry), group.shapes[i]};
    scored_sort(order, group.count);
    for (size_t i = 0; i < group.count; i++)
        group.shapes[i] = order[i].index;
    arena_free(&scratch);
}

struct split {
    size_t entry, below_count; /* the second is zero if there is no split */
    double regret;
};

static struct group part_below(struct group group, size_t count)
{
    return (struct group){group.shapes, count};
}

static struct group part_from(struct group group, size_t count)
{
    return (struct group){group.shapes + count, group.count - count};
}

static void improve_split(const struct growing *growing, struct group group, size_t entry, struct split *best)
{
    sort_by_size(growing, group, entry);
    for (size_t place = 1; place < group.count; place++) {
        if (size_at(growing, group, place - 1, entry) == size_at(growing, group, place, entry))
            continue;
        /* Of equal splits, the most even keeps the tree shallow. */
        const double unevenness = 1e-9 * fabs(2 * (double)place - (double)group.count);
        const double regret = order_entries(growing, part_below(group, place), NULL) +
                              order_entries(growing, part_from(group, place), NULL) + unevenness;
        if (regret < best->regret)
            *best = (struct split){entry, place, regret};
        place += group.count / (2 * BOUNDARY_LIMIT);
    }
}

static struct value boundary_between(struct value low, struct value high)
{
    const double a = value_as_real(low), b = value_as_real(high),
                 middle = a > 0 ? sqrt(a) * sqrt(b) : a / 2 + b / 2;
    if (low.kind == VALUE_REAL || high.kind == VALUE_REAL)
        return value_real(middle > a ? middle : b);
    return value_integer(middle >= b ? high.integer : MAX((int64_t)ceil(middle), low.integer + 1));
}

static const struct decision *grow(const struct growing *growing, struct group group)
{
    struct decision *node = arena_new(growing->arena, 1, sizeof *node);
    struct split split = {.regret = INFINITY};
    const bool is_settled = order_entries(growing, group, &node->order) == 0;
    for (size_t entry = 0; !is_settled && entry < NAME_LIMIT; entry++)
        if (growing->sizes >> entry & 1)
            improve_split(growing, group, entry, &split);
    if (!split.below_count)
        return node;
    sort_by_size(growing, group, split.entry);
    node->entry = split.entry;
    node->boundary = boundary_between(problem_of(growing, group.shapes[split.below_count - 1])[split.entry],
                                      problem_of(growing, group.shapes[split.below_count])[split.entry]);
    node->below = grow(growing, part_below(group, split.below_count));
    node->rest = grow(growing, part_from(group, split.below_count));
    return node;
}

const struct decision *decision_tree_new(const struct standings *standings, struct key kind,
                                         struct lineup entries, struct arena *arena)
{
    struct growing growing = {standings, .arena = arena};
    struct group group = {0};
    for (size_t i = 0; i < entries.count; i++)
        if (key_equal(entries.items[i]->kind, kind))
            lineup_add(&growing.entries, entries.items[i], arena);
    growing.regrets = arena_new(arena, standings->shape_count * growing.entries.count, sizeof(double));
    for (size_t shape = 0; shape < standings->shape_count; shape++) {
        if (!key_equal(standings->shapes[shape].kind, kind))
            continue;
        *ARENA_PUSH(arena, group.shapes, group.count) = shape;
        growing.sizes = spec_size_entries(standings->spec, problem_of(&growing, shape));
        find_regrets(&growing, shape);
    }
    return grow(&growing, group);
}

const struct decision *decision_leaf(const struct decision *tree, const struct value *problem)
{
    while (tree->below)
        tree = value_as_real(problem[tree->entry]) < value_as_real(tree->boundary) ? tree->below : tree->rest;
    return tree;
}
