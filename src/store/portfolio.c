#include "store/portfolio.h"

#include "store/fallbacks.h"

#include <math.h>
#include <string.h>

/* In losses looked at, for each count. */
enum { SWAPPING_WORK = 20000000, COMBINING_WORK = 5000000 };
enum { CANDIDATE_LIMIT = 500 };
static const double UNTIMED_LOSS = 100, UNSERVED_LOSS = 1000, FAILED_LOSS = 10000, LEAST_GAIN = 1e-12;

struct choosing {
    const struct standings *standings;
    struct lineup candidates;
    double *fallback_losses; /* by shape, as is the next */
    size_t *fallback_places; /* among the candidates, or their count */
    double total_weight;
    int64_t work_left;
};

/* The loss is infinite where no member is valid. No gain makes up for a failure, however rare its shape. */
static double weighted(const struct choosing *choosing, size_t shape, double loss)
{
    if (loss == FAILED_LOSS)
        return choosing->total_weight * loss;
    return choosing->standings->shapes[shape].weight *
           (isinf(loss) ? choosing->fallback_losses[shape] : loss);
}

/* By more than rounding. */
static bool is_lower(double total, double other)
{
    return total < other * (1 - 1e-9) - LEAST_GAIN;
}

static void serve(const struct standing *member, double *losses)
{
    for (const struct showing *at = member->showings; at < member->showings + member->showing_count; at++)
        losses[at->shape] = fmin(losses[at->shape], at->loss);
}

/* Of the members but the one at `left_out`. Returns the total. */
static double find_losses(struct choosing *choosing, struct lineup members, size_t left_out, double *losses)
{
    double total = 0;
    for (size_t shape = 0; shape < choosing->standings->shape_count; shape++)
        losses[shape] = INFINITY;
    for (size_t i = 0; i < members.count; i++)
        if (i != left_out)
            serve(members.items[i], losses);
    for (size_t shape = 0; shape < choosing->standings->shape_count; shape++)
        total += weighted(choosing, shape, losses[shape]);
    choosing->work_left -= (int64_t)(members.count * choosing->standings->shape_count);
    return total;
}

static double gain_from(struct choosing *choosing, const struct standing *candidate, const double *losses)
{
    double gain = 0;
    for (const struct showing *at = candidate->showings; at < candidate->showings + candidate->showing_count;
         at++)
        if (at->loss < losses[at->shape])
            gain +=
                weighted(choosing, at->shape, losses[at->shape]) - weighted(choosing, at->shape, at->loss);
    choosing->work_left -= (int64_t)candidate->showing_count;
    return gain;
}

/* Puts the most helpful candidate at this place among the members. Returns the new total. */
static double fill_place(struct choosing *choosing, struct lineup members, size_t place, double *losses)
{
    const double rest = find_losses(choosing, members, place, losses);
    double most = -INFINITY;
    for (size_t i = 0; i < choosing->candidates.count; i++) {
        const double gain = gain_from(choosing, choosing->candidates.items[i], losses);
        if (gain > most + LEAST_GAIN) {
            most = gain;
            members.items[place] = choosing->candidates.items[i];
        }
    }
    return rest - most;
}

/* The last place is empty at first. */
static double grow_and_swap(struct choosing *choosing, struct lineup members, double *losses)
{
    double total = fill_place(choosing, members, members.count - 1, losses);
    choosing->work_left = SWAPPING_WORK / (int64_t)members.count;
    for (size_t place = 0, unchanged = 1; unchanged < members.count && choosing->work_left > 0; place++) {
        const double swapped = fill_place(choosing, members, place % members.count, losses);
        unchanged = is_lower(swapped, total) ? 1 : unchanged + 1;
        total = swapped;
    }
    return total;
}

struct combining {
    struct lineup tried, best;
    double least_total;
    double *losses; /* by depth and shape */
};

/* Tries each candidate from `first` on as the member at this depth. */
static void combine(struct choosing *choosing, struct combining *combining, size_t depth, size_t first,
                    double total)
{
    const size_t shapes = choosing->standings->shape_count;
    const double *losses = &combining->losses[depth * shapes];
    for (size_t i = first; i < choosing->candidates.count && choosing->work_left > 0; i++) {
        const struct standing *candidate = combining->tried.items[depth] = choosing->candidates.items[i];
        const double with = total - gain_from(choosing, candidate, losses);
        if (depth + 1 < combining->tried.count) {
            serve(candidate,
                  memcpy(&combining->losses[(depth + 1) * shapes], losses, shapes * sizeof *losses));
            choosing->work_left -= (int64_t)shapes;
            combine(choosing, combining, depth + 1, i + 1, with);
        } else if (is_lower(with, combining->least_total)) {
            combining->least_total = with;
            memcpy(combining->best.items, combining->tried.items, combining->best.count * sizeof(void *));
        }
    }
}

static bool has_few_combinations(size_t candidates, size_t members)
{
    double combinations = 1;
    for (size_t i = 0; i < members; i++)
        combinations *= (double)(candidates - i) / (double)(i + 1);
    return members > 1 && members < candidates && combinations < COMBINING_WORK;
}

static double try_combinations(struct choosing *choosing, struct lineup members, double total)
{
    struct arena scratch = {0};
    struct combining combining = {
        {arena_new(&scratch, members.count, sizeof(void *)), members.count},
        members,
        total,
        arena_new(&scratch, members.count * choosing->standings->shape_count, sizeof(double))};
    choosing->work_left = COMBINING_WORK;
    combine(choosing, &combining, 0, 0, find_losses(choosing, (struct lineup){0}, 0, combining.losses));
    arena_free(&scratch);
    return combining.least_total;
}

/* Those that were timed at the most shapes. */
static struct lineup shortlist(struct lineup candidates, struct arena *arena)
{
    struct scored *order = arena_new(arena, candidates.count, sizeof *order);
    struct lineup kept = {0};
    for (size_t i = 0; i < candidates.count; i++)
        order[i] = (struct scored){
            candidates.count > CANDIDATE_LIMIT ? -(double)candidates.items[i]->showing_count : 0, i};
    scored_sort(order, candidates.count);
    while (kept.count < MIN(candidates.count, CANDIDATE_LIMIT))
        lineup_add(&kept, candidates.items[order[kept.count].index], arena);
    return kept;
}

/* A member keeps the fallback from every shape at which it is valid, even if it has no time there. */
static const struct standing *with_untimed_shapes(const struct standings *standings,
                                                  const struct standing *candidate, struct arena *arena)
{
    struct standing *copy = arena_new(arena, 1, sizeof *copy);
    for (size_t shape = 0; shape < standings->shape_count; shape++) {
        const struct showing *timed = standing_at(candidate, shape);
        if (timed || (key_equal(candidate->kind, standings->shapes[shape].kind) &&
                      standing_is_valid_at(standings, candidate, standings->shapes[shape].run->task.problem)))
            *ARENA_PUSH(arena, copy->showings, copy->showing_count) =
                timed ? *timed
                      : (struct showing){shape, NULL,
                                         standing_failure_at(candidate, shape) ? FAILED_LOSS : UNTIMED_LOSS};
    }
    return copy;
}

/* Where a fallback serves, one member may gain nothing, as it displaces the fallback at every such shape. Two
 * may. So this makes the fallback that loses most the last member. False if none loses. */
static bool promote_fallback(struct choosing *choosing, struct lineup members, double *losses)
{
    double most = 0;
    find_losses(choosing, members, members.count - 1, losses);
    for (size_t shape = 0; shape < choosing->standings->shape_count; shape++) {
        const size_t place = choosing->fallback_places[shape];
        const double loss = weighted(choosing, shape, losses[shape]);
        if (isinf(losses[shape]) && place < choosing->candidates.count && loss > most) {
            most = loss;
            members.items[members.count - 1] = choosing->candidates.items[place];
        }
    }
    return most > 0;
}

/* A copy with an empty place at its end. */
static struct lineup lengthened(struct lineup members, struct arena *arena)
{
    const struct lineup longer = {arena_new(arena, members.count + 1, sizeof(void *)), members.count + 1};
    for (size_t i = 0; i < members.count; i++)
        longer.items[i] = members.items[i];
    return longer;
}

static struct portfolios find_each_count(struct choosing *choosing, size_t largest, struct arena *arena)
{
    double *losses = arena_new(arena, choosing->standings->shape_count, sizeof *losses),
           least_total = INFINITY;
    struct portfolios found = {0};
    struct lineup fewer = {0}, best = {0};
    while (fewer.count < MIN(largest, choosing->candidates.count)) {
        struct lineup members = lengthened(fewer, arena);
        double total = grow_and_swap(choosing, members, losses);
        if (has_few_combinations(choosing->candidates.count, members.count))
            total = try_combinations(choosing, members, total);
        if (is_lower(total, least_total)) {
            least_total = total;
            while (found.count + 1 < members.count)
                *ARENA_PUSH(arena, found.items, found.count) = best;
            *ARENA_PUSH(arena, found.items, found.count) = best = members;
        } else if (!promote_fallback(choosing, members = lengthened(fewer, arena), losses)) {
            break;
        }
        fewer = members;
    }
    return found;
}

struct portfolios portfolios_find(const struct standings *standings, struct lineup candidates,
                                  struct lineup fallbacks, size_t largest, struct arena *arena)
{
    struct choosing choosing = {standings,
                                .fallback_losses = arena_new(arena, standings->shape_count, sizeof(double)),
                                .fallback_places = arena_new(arena, standings->shape_count, sizeof(size_t))};
    const struct lineup originals = shortlist(candidates, arena);
    for (size_t i = 0; i < originals.count; i++)
        lineup_add(&choosing.candidates, with_untimed_shapes(standings, originals.items[i], arena), arena);
    for (size_t shape = 0; shape < standings->shape_count; shape++) {
        const struct standing *fallback = lineup_best_at(fallbacks, shape);
        choosing.fallback_losses[shape] = fallback ? standing_at(fallback, shape)->loss : UNSERVED_LOSS;
        choosing.fallback_places[shape] = lineup_find(originals, fallback);
        choosing.total_weight += standings->shapes[shape].weight;
    }
    const struct portfolios found = find_each_count(&choosing, largest, arena);
    for (size_t k = 0; k < found.count; k++) {
        struct lineup *members = &found.items[k];
        struct lineup of_originals = {0};
        for (size_t i = 0; i < members->count; i++)
            lineup_add(&of_originals, originals.items[lineup_find(choosing.candidates, members->items[i])],
                       arena);
        *members = of_originals;
    }
    return found;
}
