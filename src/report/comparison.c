#include "report/comparison.h"

#include "core/recording.h"
#include "report/comparison_verdict.h"
#include "store/ranking.h"

#include <stdlib.h>

/* The trial of `run` with the same parameter values as `wanted` has in `home`, in any order; or null. */
static const struct trial *find_same(const struct run *run, const struct run *home,
                                     const struct trial *wanted)
{
    size_t count = run->trials.parameter_names.count;
    struct value values[RECORDED_PARAMETER_LIMIT];
    if (count != home->trials.parameter_names.count || count > COUNT_OF(values))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        size_t place = texts_find(&home->trials.parameter_names, run->trials.parameter_names.items[i]);
        if (place == count)
            return NULL;
        values[i] = wanted->values[place];
    }
    struct key key = values_key(values, count);
    for (size_t i = 0; i < run->trials.count; i++)
        if (key_equal(values_key(run->trials.items[i].values, count), key))
            return &run->trials.items[i];
    return NULL;
}

static void compare_speed(struct side *side, const struct side *first, enum compared which,
                          struct arena *arena)
{
    const struct trial *own = side->trials[which], *theirs = first->trials[which];
    if (!own || !theirs)
        return;
    if (which == COMPARED_BASELINE && find_same(side->run, first->run, theirs) != own)
        return; /* the two runs have different baselines */
    side->speeds[which] = trial_time_ns(theirs) / trial_time_ns(own);
    if (side != first)
        side->verdicts[which] = arena_printf(
            arena, "%s is %.2fx as fast as %s. %s.", side->run->task.target.name, side->speeds[which],
            first->run->task.target.name, side_explain_speed(side, which, arena));
}

/* Completes "they were measured ...". Null if they were measured alike. */
static const char *difference_in_method(const struct run *a, const struct run *b)
{
    if (a->provenance.is_foreign != b->provenance.is_foreign)
        return "by different tuners";
    if (a->row.space_id != b->row.space_id)
        return "with different sources or space files";
    if (a->task.mode.timing != b->task.mode.timing || a->task.mode.objective != b->task.mode.objective)
        return "with different --timing or --objective";
    if (a->task.mode.warm_l2 != b->task.mode.warm_l2)
        return "with different --l2 modes";
    return NULL;
}

static void compare_side(struct comparison *comparison, struct side *side, const json_t *probes,
                         struct arena *arena)
{
    const struct side *first = comparison->sides;
    side_find_ratios(side, first->run, probes);
    side->winners = arena_new(arena, comparison->count, sizeof(void *));
    for (size_t i = 0; i < comparison->count; i++)
        side->winners[i] =
            find_same(side->run, comparison->sides[i].run, comparison->sides[i].trials[COMPARED_WINNER]);
    for (enum compared which = 0; which < COMPARED_COUNT; which++)
        compare_speed(side, first, which, arena);
    const char *difference = difference_in_method(side->run, first->run);
    if (difference)
        texts_add(&comparison->warnings, arena,
                  arena_printf(arena, "%s and %s were measured %s", first->run->task.target.name,
                               side->run->task.target.name, difference));
}

static int slowest_first(const void *left, const void *right)
{
    double a = trial_time_ns(((const struct side *)left)->trials[COMPARED_WINNER]),
           b = trial_time_ns(((const struct side *)right)->trials[COMPARED_WINNER]);
    return (a < b) - (a > b);
}

/* The runs of one space and problem that have a winner: at most one for each GPU and mode. */
struct group {
    struct side *sides;
    size_t count;
    bool split_by_mode;
};

static void group_add(struct group *group, const struct run *run, struct arena *arena)
{
    struct ranking ranking = ranking_of(&run->trials, arena);
    if (!ranking.best)
        return;
    for (size_t i = 0; i < group->count; i++) {
        const struct task *other = &group->sides[i].run->task;
        if (!text_equal(other->target.name, run->task.target.name))
            continue;
        if (mode_equal(other->mode, run->task.mode))
            return;
        group->split_by_mode = true;
    }
    *ARENA_PUSH(arena, group->sides, group->count) =
        (struct side){.run = run, .trials = {ranking.best, ranking.speedup > 0 ? ranking.baseline : NULL}};
}

/* Another tuner's run has no mode, and goes with the cold ones. */
static struct comparison group_in_mode(const struct group *group, unsigned rank, struct arena *arena)
{
    struct comparison comparison = {.split_by_mode = true};
    for (size_t i = 0; i < group->count; i++)
        if (mode_rank(group->sides[i].run->task.mode) == rank)
            *ARENA_PUSH(arena, comparison.sides, comparison.count) = group->sides[i];
    return comparison;
}

static void add_comparison(struct comparisons *comparisons, struct comparison comparison,
                           const json_t *probes, struct arena *arena)
{
    if (comparison.count < 2)
        return;
    qsort(comparison.sides, comparison.count, sizeof *comparison.sides, slowest_first);
    for (size_t i = 0; i < comparison.count; i++)
        compare_side(&comparison, &comparison.sides[i], probes, arena);
    *ARENA_PUSH(arena, comparisons->items, comparisons->count) = comparison;
}

struct comparisons comparisons_of(const struct run *runs, size_t count, const json_t *probes,
                                  struct arena *arena)
{
    struct group *groups = arena_new(arena, count, sizeof *groups);
    struct map places = {0};
    for (size_t i = 0; i < count; i++) {
        const struct task *task = &runs[i].task;
        struct key key = key_join(key_of_text(task->space), key_of_text(task_problem_text(task, arena)));
        size_t place = places.count;
        if (!map_find(&places, key, &place))
            map_put(&places, key, place);
        group_add(&groups[place], &runs[i], arena);
    }
    struct comparisons comparisons = {0};
    for (const struct group *group = groups; group < groups + places.count; group++) {
        if (group->split_by_mode) {
            for (unsigned rank = 0; rank < MODE_COUNT; rank++)
                add_comparison(&comparisons, group_in_mode(group, rank, arena), probes, arena);
        } else {
            add_comparison(&comparisons, (struct comparison){.sides = group->sides, .count = group->count},
                           probes, arena);
        }
    }
    map_free(&places);
    return comparisons;
}
