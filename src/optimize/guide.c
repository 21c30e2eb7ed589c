#include "optimize/guide.h"

#include <math.h>
#include <stdlib.h>

/* The group of the parameters that may touch any kernel. Its settings are whole points. */
enum { EVERYTHING = 0, PAIRED_PARAMETERS = 3 };

/* What each change must gain to be kept, as shares of its group's time and of the whole. */
static const double GAIN_IN_GROUP = 0.015, GAIN_IN_ALL = 0.003;
static const double WORTH_COMBINING = 0.98, HAS_WON = 0.99, HAS_LOST = 1.03;
/* The gains to hope for from a move of which nothing is known. */
static const double NEXT_VALUE_HOPE = 0.1, LONE_MOVE_HOPE = 0.04, FAINT_HOPE = 0.01;
/* What is left of that hope for a value, or a parameter, that has only been in builds that failed. */
static const double DOUBT = 0.5;

enum state { UNTRIED, SUSPECT, PENDING, FAILED, PASSED };

struct attempt {
    uint64_t point;
    enum state state;
    double *group_ns;
};

/* What is known of one group's parameters at some values, under one setting of EVERYTHING's. */
struct setting {
    enum state state;
    double time_ns;
};

struct climb {
    struct arena arena;
    const struct space *space;
    uint64_t baseline;
    size_t group_of[NAME_LIMIT], group_count;
    struct texts *group_kernels;
    struct attempt *attempts; /* the baseline is first */
    size_t attempt_count;

    /* These follow from the attempts, and are found anew for each proposal. */
    struct map places;
    struct setting *settings;
};

/* The point, with one group's parameters as they are in `from`. */
static uint64_t with_group(const struct climb *climb, uint64_t point, size_t group, uint64_t from)
{
    for (size_t i = 0; i < climb->space->names.count; i++)
        if (climb->group_of[i] == group)
            point = space_with_digit(climb->space, point, i, space_digit(climb->space, from, i));
    return point;
}

static struct key setting_key(const struct climb *climb, size_t group, uint64_t point)
{
    const uint64_t facts[] = {group,
                              group == EVERYTHING
                                  ? point
                                  : with_group(climb, with_group(climb, 0, EVERYTHING, point), group, point)};
    return key_of(facts, sizeof facts);
}

static struct setting setting_at(const struct climb *climb, size_t group, uint64_t point)
{
    size_t place = 0;
    return map_find(&climb->places, setting_key(climb, group, point), &place) ? climb->settings[place]
                                                                              : (struct setting){0};
}

static void learn(struct climb *climb, size_t group, const struct attempt *attempt, enum state state)
{
    const struct key key = setting_key(climb, group, attempt->point);
    size_t place = climb->places.count;
    if (!map_find(&climb->places, key, &place)) {
        map_put(&climb->places, key, place);
        climb->settings[place].time_ns = INFINITY;
    }
    struct setting *setting = &climb->settings[place];
    setting->state = MAX(setting->state, state);
    if (state == PASSED)
        setting->time_ns = fmin(setting->time_ns, attempt->group_ns[group]);
}

/* The best that has become of the attempts with this value; with SIZE_MAX, with any but the baseline's. */
static enum state state_of_value(const struct climb *climb, size_t parameter, size_t digit)
{
    const size_t written = space_digit(climb->space, climb->baseline, parameter);
    enum state state = UNTRIED;
    for (size_t i = 0; i < climb->attempt_count; i++) {
        const size_t own = space_digit(climb->space, climb->attempts[i].point, parameter);
        if (digit == SIZE_MAX ? own != written : own == digit)
            state = MAX(state, climb->attempts[i].state);
    }
    return state;
}

static bool has_unproven_value(const struct climb *climb, size_t group, uint64_t point)
{
    for (size_t i = 0; i < climb->space->names.count; i++)
        if (climb->group_of[i] == group &&
            state_of_value(climb, i, space_digit(climb->space, point, i)) != PASSED)
            return true;
    return false;
}

/* The suspects are the groups with a value that has never passed; failing those, with a setting that has not.
 */
static void learn_from_failure(struct climb *climb, const struct attempt *attempt)
{
    uint64_t suspects = 0;
    for (size_t group = 1; group < climb->group_count; group++)
        suspects |= (uint64_t)has_unproven_value(climb, group, attempt->point) << (group - 1);
    for (size_t group = 1, found = suspects; !found && group < climb->group_count; group++)
        suspects |= (uint64_t)(setting_at(climb, group, attempt->point).state != PASSED) << (group - 1);
    learn(climb, EVERYTHING, attempt, FAILED);
    for (size_t group = 1; group < climb->group_count; group++)
        if (suspects >> (group - 1) & 1)
            learn(climb, group, attempt, __builtin_popcountll(suspects) == 1 ? FAILED : SUSPECT);
}

static void review_attempts(struct climb *climb)
{
    const struct attempt *end = climb->attempts + climb->attempt_count;
    map_free(&climb->places);
    free(climb->settings);
    climb->places = (struct map){0};
    climb->settings = memory_new(climb->attempt_count * climb->group_count, sizeof *climb->settings);
    for (const struct attempt *attempt = climb->attempts; attempt < end; attempt++)
        for (size_t group = 0; attempt->state != FAILED && group < climb->group_count; group++)
            learn(climb, group, attempt, attempt->state);
    for (const struct attempt *attempt = climb->attempts; attempt < end; attempt++)
        if (attempt->state == FAILED)
            learn_from_failure(climb, attempt);
}

/* A time, with a charge for each change, so that noise does not grow the patch. */
static double charged_ns(const struct climb *climb, size_t group, uint64_t point, double time_ns)
{
    const double *before = climb->attempts->group_ns;
    for (size_t i = 0; i < climb->space->names.count; i++)
        if ((group == EVERYTHING || climb->group_of[i] == group) &&
            space_digit(climb->space, point, i) != space_digit(climb->space, climb->baseline, i))
            time_ns += fmax(GAIN_IN_GROUP * fmin(before[climb->group_of[i]], time_ns),
                            GAIN_IN_ALL * before[EVERYTHING]);
    return time_ns;
}

/* The best of the passed attempts for this group. For any but EVERYTHING, it has the options of `like`. */
static uint64_t best_for(const struct climb *climb, size_t group, uint64_t like)
{
    uint64_t best = like;
    double least_ns = INFINITY;
    for (const struct attempt *attempt = climb->attempts; attempt < climb->attempts + climb->attempt_count;
         attempt++) {
        if (attempt->state != PASSED ||
            (group != EVERYTHING && with_group(climb, like, EVERYTHING, attempt->point) != like))
            continue;
        double time_ns = charged_ns(climb, group, attempt->point, attempt->group_ns[group]);
        best = time_ns < least_ns ? attempt->point : best;
        least_ns = fmin(least_ns, time_ns);
    }
    return best;
}

/* What this change of one parameter has done to the time before, at best: a ratio, which is infinite if it
 * has only failed, and zero if it is untried. */
static double earlier_effect(const struct climb *climb, size_t parameter, size_t from, size_t to)
{
    const size_t group = climb->group_of[parameter];
    double effect = 0;
    for (const struct attempt *attempt = climb->attempts; attempt < climb->attempts + climb->attempt_count;
         attempt++) {
        if (space_digit(climb->space, attempt->point, parameter) != to)
            continue;
        const struct setting after = setting_at(climb, group, attempt->point),
                             before =
                                 setting_at(climb, group,
                                            space_with_digit(climb->space, attempt->point, parameter, from));
        double ratio = after.state == FAILED ? INFINITY : 0;
        if (after.state == PASSED && before.state == PASSED)
            ratio = (after.time_ns + 1) / (before.time_ns + 1);
        effect = effect > 0 && ratio > 0 ? fmin(effect, ratio) : fmax(effect, ratio);
    }
    return effect;
}

static bool is_between(struct value value, struct value a, struct value b)
{
    return value_is_number(value) && value_is_number(a) && value_is_number(b) &&
           (value_as_real(value) - value_as_real(a)) * (value_as_real(value) - value_as_real(b)) < 0;
}

/* The share of its group's time that the move may save. Zero if it is not worth a run. */
static double hope_of(const struct climb *climb, uint64_t best, size_t parameter, size_t digit)
{
    const struct axis *axis = &climb->space->axes[parameter];
    const size_t from = space_digit(climb->space, best, parameter),
                 written = space_digit(climb->space, climb->baseline, parameter);
    const double effect = earlier_effect(climb, parameter, from, digit);
    if (state_of_value(climb, parameter, digit) == PENDING)
        return 0;
    if (effect > 0)
        return effect < HAS_WON ? NEXT_VALUE_HOPE + 1 - effect : (effect < HAS_LOST) * FAINT_HOPE;
    double distance = 1;
    for (size_t i = 0; i < axis->count; i++) {
        if (!is_between(axis->values[i], axis->values[from], axis->values[digit]))
            continue;
        if (value_is_true(axis->values[from]) && earlier_effect(climb, parameter, from, i) > HAS_LOST)
            return 0;
        distance += value_is_true(axis->values[from]); /* zero means off, and is near to none */
    }
    bool goes_on = is_between(axis->values[from], axis->values[written], axis->values[digit]);
    return (goes_on ? 2 : 1) * (climb->group_of[parameter] == EVERYTHING ? LONE_MOVE_HOPE : NEXT_VALUE_HOPE) /
           distance;
}

struct move {
    uint64_t point;
    double hope;
    bool goes_alone;
};

static bool has_only_failed(const struct climb *climb, size_t parameter, size_t digit)
{
    return state_of_value(climb, parameter, digit) == FAILED ||
           state_of_value(climb, parameter, SIZE_MAX) == FAILED;
}

static void consider(const struct climb *climb, size_t group, uint64_t point, double hope, bool is_doubted,
                     struct move *chosen)
{
    const enum state state = setting_at(climb, group, point).state;
    if (hope > chosen->hope && state <= SUSPECT && setting_at(climb, EVERYTHING, point).state == UNTRIED &&
        space_contains(climb->space, point))
        *chosen = (struct move){point, hope, group == EVERYTHING || state == SUSPECT || is_doubted};
}

/* To the next larger or smaller value. False if there is none. */
static bool step(const struct space *space, uint64_t *point, size_t parameter, int direction)
{
    const struct axis *axis = &space->axes[parameter];
    const size_t from = space_digit(space, *point, parameter);
    size_t nearest = from;
    for (size_t i = 0; i < axis->count && value_is_number(axis->values[from]); i++)
        if (value_is_number(axis->values[i]) &&
            direction * (value_as_real(axis->values[i]) - value_as_real(axis->values[from])) > 0 &&
            (nearest == from || is_between(axis->values[i], axis->values[from], axis->values[nearest])))
            nearest = i;
    *point = space_with_digit(space, *point, parameter, nearest);
    return nearest != from;
}

/* A tile's sides may have to stay equal, or a block's may have to keep their product. */
static void consider_pair(const struct climb *climb, uint64_t best, size_t first, size_t second,
                          struct move *chosen)
{
    const struct space *space = climb->space;
    bool are_equal = value_equal(space->axes[first].values[space_digit(space, best, first)],
                                 space->axes[second].values[space_digit(space, best, second)]);
    for (int i = 0; i < 4; i++) {
        const int directions[] = {i & 1 ? -1 : 1, i & 2 ? -1 : 1};
        uint64_t point = best;
        if ((are_equal || directions[0] != directions[1]) && step(space, &point, first, directions[0]) &&
            step(space, &point, second, directions[1]))
            consider(climb, climb->group_of[first], point, FAINT_HOPE, true, chosen);
    }
}

/* Earlier parameters are taken to matter more. */
static struct move choose_move(const struct climb *climb, size_t group, uint64_t best)
{
    struct move chosen = {0};
    size_t members[NAME_LIMIT], count = 0;
    for (size_t i = 0; i < climb->space->names.count; i++) {
        if (climb->group_of[i] != group)
            continue;
        for (size_t digit = climb->space->axes[i].count; digit-- > 0;) {
            const bool is_doubted = has_only_failed(climb, i, digit);
            const double hope =
                hope_of(climb, best, i, digit) * (is_doubted ? DOUBT : 1) / (1 + 0.2 * (double)count);
            consider(climb, group, space_with_digit(climb->space, best, i, digit), hope, is_doubted, &chosen);
        }
        members[count++] = i;
    }
    for (size_t i = 0; group != EVERYTHING && i < MIN(count, PAIRED_PARAMETERS); i++)
        for (size_t k = 0; k < i; k++)
            consider_pair(climb, best, members[k], members[i], &chosen);
    return chosen;
}

/* Each group's best setting. `is_urgent` says whether that promises more than any one attempt gave. */
static uint64_t combine_best(const struct climb *climb, bool *is_urgent)
{
    const uint64_t leader = best_for(climb, EVERYTHING, climb->baseline);
    const double leader_ns = setting_at(climb, EVERYTHING, leader).time_ns;
    uint64_t best = leader;
    double time_ns = leader_ns;
    for (size_t group = 1; group < climb->group_count; group++) {
        const uint64_t better = with_group(climb, best, group, best_for(climb, group, leader));
        if (!space_contains(climb->space, better))
            continue;
        best = better;
        time_ns += setting_at(climb, group, best).time_ns - setting_at(climb, group, leader).time_ns;
    }
    *is_urgent = charged_ns(climb, EVERYTHING, best, time_ns) <
                 WORTH_COMBINING * charged_ns(climb, EVERYTHING, leader, leader_ns);
    return best;
}

static bool choose_point(const struct climb *climb, uint64_t *point)
{
    bool is_urgent = false;
    const uint64_t best = *point = combine_best(climb, &is_urgent);
    const bool is_new = setting_at(climb, EVERYTHING, best).state == UNTRIED;
    if (is_new && is_urgent)
        return true;
    struct move moves[NAME_LIMIT + 1] = {{0}};
    size_t first = 0;
    double most_ns = 0;
    for (size_t group = 0; group < climb->group_count; group++) {
        moves[group] = choose_move(climb, group, best);
        double saved_ns = moves[group].hope * (climb->attempts->group_ns[group] + 1);
        first = saved_ns > most_ns ? group : first;
        most_ns = fmax(most_ns, saved_ns);
    }
    if (most_ns <= 0)
        return is_new;
    *point = moves[first].point;
    for (size_t group = 1; group < climb->group_count && !moves[first].goes_alone; group++) {
        const uint64_t merged = with_group(climb, *point, group, moves[group].point);
        if (moves[group].hope > 0 && !moves[group].goes_alone && space_contains(climb->space, merged))
            *point = merged;
    }
    return true;
}

static struct attempt *attempt_at(struct climb *climb, uint64_t point)
{
    for (size_t i = 0; i < climb->attempt_count; i++)
        if (climb->attempts[i].point == point)
            return &climb->attempts[i];
    struct attempt *added = ARENA_PUSH(&climb->arena, climb->attempts, climb->attempt_count);
    *added = (struct attempt){point, PENDING, arena_new(&climb->arena, climb->group_count, sizeof(double))};
    return added;
}

static bool ask(void *self, uint64_t *point)
{
    review_attempts(self);
    return choose_point(self, point) && attempt_at(self, *point);
}

static void note_times(struct climb *climb, uint64_t point, struct kernel_times times)
{
    struct attempt *attempt = attempt_at(climb, point);
    attempt->state = PASSED;
    for (size_t group = 0; group < climb->group_count; group++) {
        attempt->group_ns[group] = 0;
        for (size_t i = 0; i < times.count; i++)
            if (group == EVERYTHING || texts_contain(&climb->group_kernels[group], times.items[i].name))
                attempt->group_ns[group] += times.items[i].time_ns;
    }
}

static void tell(void *self, const struct trial *trial)
{
    if (trial->result.outcome == OUTCOME_OK)
        note_times(self, trial->point, trial->result.kernels);
    else if (!trial->is_baseline)
        attempt_at(self, trial->point)->state = FAILED;
}

static bool share_any(const struct texts *a, const struct texts *b)
{
    for (size_t i = 0; i < a->count; i++)
        if (texts_contain(b, a->items[i]))
            return true;
    return false;
}

/* A parameter joins the one group that it has kernels in common with, or starts a new one. Joining two would
 * end their sharing of builds, for the sake of a parameter that matters less than theirs. */
static size_t choose_group(struct climb *climb, const struct texts *kernels)
{
    size_t chosen = climb->group_count, overlaps = 0;
    for (size_t group = 1; group < climb->group_count; group++) {
        if (share_any(kernels, &climb->group_kernels[group])) {
            chosen = group;
            overlaps++;
        }
    }
    if (!kernels->count || overlaps > 1)
        return EVERYTHING;
    climb->group_count += !overlaps;
    texts_merge(&climb->group_kernels[chosen], &climb->arena, kernels);
    return chosen;
}

struct guide guide_new(const struct space *space, const struct texts *kernels, uint64_t baseline,
                       struct kernel_times baseline_times)
{
    struct climb *climb = memory_new(1, sizeof *climb);
    *climb = (struct climb){.space = space, .baseline = baseline, .group_count = 1};
    climb->group_kernels = arena_new(&climb->arena, NAME_LIMIT + 1, sizeof *climb->group_kernels);
    for (size_t i = 0; i < space->names.count; i++)
        climb->group_of[i] = choose_group(climb, &kernels[i]);
    note_times(climb, baseline, baseline_times);
    return (struct guide){"by kernel", climb, ask, tell};
}

void guide_free(struct guide guide)
{
    struct climb *climb = guide.self;
    if (!climb)
        return;
    map_free(&climb->places);
    free(climb->settings);
    arena_free(&climb->arena);
    free(climb);
}
