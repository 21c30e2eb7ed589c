#include "tune/rewrite_guide.h"

#include "search/strategy.h"
#include "space/automatic.h"

#include <math.h>
#include <stdlib.h>

enum { SWEEP_LIMIT = 3, FEW_POINTS = 256 };
static const double OWN_SHARE = 0.5;
/* Multiples of a cost. */
static const double GAIN = 0.99, NO_LOSS = 1.005, WORTH_A_SWEEP = 0.98, HOPELESS = 1.3;

enum stage { STAGE_OWN, STAGE_START, STAGE_SWEEP, STAGE_COMBINE, STAGE_OVER };

struct climb {
    struct arena arena;
    const struct instance *instance;
    const struct search_request *request;
    uint64_t rewrites; /* a bit for each parameter that is one */

    struct spec own_spec; /* with each rewrite at its first value */
    struct space *own;
    const struct strategy *strategy;
    void *strategy_state;
    struct forecast *forecast;

    struct map by_point; /* to its cost, which is NaN while it is pending */
    double *costs;
    size_t cost_count, pending;
    uint64_t best;

    enum stage stage;
    uint64_t centre, combined;
    uint64_t *queue;
    size_t queue_count, queue_taken;
    struct map hopeless; /* changes */
    int sweeps;
};

static double cost_at(const struct climb *climb, uint64_t point)
{
    size_t index = 0;
    return map_find(&climb->by_point, key_of_number(point), &index) && !isnan(climb->costs[index])
               ? climb->costs[index]
               : INFINITY;
}

/* False if the point is known already. */
static bool add_point(struct climb *climb, uint64_t point)
{
    if (map_find(&climb->by_point, key_of_number(point), NULL))
        return false;
    map_put(&climb->by_point, key_of_number(point), climb->cost_count);
    *ARENA_PUSH(&climb->arena, climb->costs, climb->cost_count) = NAN;
    climb->pending++;
    return true;
}

static void enqueue(struct climb *climb, uint64_t point)
{
    if (space_contains(climb->instance->space, point))
        *ARENA_PUSH(&climb->arena, climb->queue, climb->queue_count) = point;
}

static uint64_t with_safe_rewrites(const struct climb *climb, uint64_t point)
{
    const struct space *space = climb->instance->space;
    for (size_t i = 0; rewrites[i]; i++) {
        const size_t parameter = climb->instance->spec->automatic.parameters[i];
        const uint64_t changed = space_with_digit(space, point, parameter, space->axes[parameter].count - 1);
        point = rewrites[i]->seldom_hurts && space_contains(space, changed) ? changed : point;
    }
    return point;
}

static struct key change_key(size_t parameter, size_t digit)
{
    return key_of_number(digit * NAME_LIMIT + parameter);
}

/* Each parameter's first value comes before any's second, in case the budget ends the sweep. */
static void start_sweep(struct climb *climb, uint64_t centre)
{
    const struct space *space = climb->instance->space;
    size_t longest = 0;
    climb->centre = centre;
    climb->stage = STAGE_SWEEP;
    climb->sweeps++;
    for (size_t i = 0; i < space->names.count; i++)
        longest = MAX(longest, climb->rewrites >> i & 1 ? space->axes[i].count : 0);
    for (size_t digit = 0; digit < longest; digit++)
        for (size_t i = 0; i < space->names.count; i++)
            if (climb->rewrites >> i & 1 && digit < space->axes[i].count &&
                !map_find(&climb->hopeless, change_key(i, digit), NULL))
                enqueue(climb, space_with_digit(space, centre, i, digit));
}

/* A rewrite that gains nothing is switched off, as each has its conditions. */
static size_t best_digit(struct climb *climb, size_t parameter)
{
    const struct space *space = climb->instance->space;
    const double centre_cost = cost_at(climb, climb->centre);
    size_t best = space_digit(space, climb->centre, parameter);
    double bar = GAIN * centre_cost;
    for (size_t digit = 0; digit < space->axes[parameter].count; digit++) {
        const double cost = cost_at(climb, space_with_digit(space, climb->centre, parameter, digit));
        if (cost > HOPELESS * centre_cost)
            map_add(&climb->hopeless, change_key(parameter, digit));
        if (cost < bar || (!digit && cost <= NO_LOSS * centre_cost)) {
            best = digit;
            bar = fmin(bar, cost);
        }
    }
    return best;
}

static void combine(struct climb *climb)
{
    const struct space *space = climb->instance->space;
    climb->combined = climb->centre;
    for (size_t i = 0; i < space->names.count; i++)
        if (climb->rewrites >> i & 1)
            climb->combined = space_with_digit(space, climb->combined, i, best_digit(climb, i));
    enqueue(climb, climb->combined);
    climb->stage = STAGE_COMBINE;
}

/* Call it when all that was asked for is known. */
static void advance(struct climb *climb)
{
    const double best_cost = cost_at(climb, climb->best);
    const bool combined_is_as_good = cost_at(climb, climb->combined) <= NO_LOSS * best_cost;
    switch (climb->stage) {
    case STAGE_OWN:
        climb->combined = with_safe_rewrites(climb, climb->best);
        enqueue(climb, climb->combined);
        climb->stage = isinf(best_cost) ? STAGE_OVER : STAGE_START;
        break;
    case STAGE_START: /* those rewrites may pay only beside others, so a loss does not rule them out */
        start_sweep(climb,
                    cost_at(climb, climb->combined) <= HOPELESS * best_cost ? climb->combined : climb->best);
        break;
    case STAGE_SWEEP:
        combine(climb);
        break;
    case STAGE_COMBINE:
        if (climb->sweeps < SWEEP_LIMIT && best_cost < WORTH_A_SWEEP * cost_at(climb, climb->centre))
            start_sweep(climb, combined_is_as_good ? climb->combined : climb->best);
        else
            climb->stage = STAGE_OVER;
        break;
    case STAGE_OVER:
        break;
    }
}

/* The same values in the other space. */
static bool translate(const struct space *from, uint64_t point, const struct space *to, uint64_t *translated)
{
    struct arena scratch = {0};
    const bool is_there = space_point_of(to, space_values(from, point, &scratch), translated);
    arena_free(&scratch);
    return is_there;
}

static bool ask_strategy(struct climb *climb, uint64_t *point)
{
    const uint64_t limit = climb->request->settings->max_evals;
    uint64_t own_point = 0;
    while (tracker_spent(climb->request->tracker) < OWN_SHARE &&
           (!limit || (double)climb->cost_count < OWN_SHARE * (double)limit) &&
           climb->strategy->ask(climb->strategy_state, &own_point))
        if (translate(climb->own, own_point, climb->instance->space, point) && add_point(climb, *point))
            return true;
    return false;
}

static bool ask(void *self, uint64_t *point)
{
    struct climb *climb = self;
    if (climb->stage == STAGE_OWN && ask_strategy(climb, point))
        return true;
    for (; climb->stage != STAGE_OVER; advance(climb)) {
        while (climb->queue_taken < climb->queue_count)
            if (add_point(climb, *point = climb->queue[climb->queue_taken++]))
                return true;
        if (climb->pending)
            break;
    }
    return false;
}

/* It also hears of the variants that earlier runs suggest. */
static void tell(void *self, const struct trial *trial)
{
    struct climb *climb = self;
    size_t index = 0;
    uint64_t own_point = 0;
    add_point(climb, trial->point);
    map_find(&climb->by_point, key_of_number(trial->point), &index);
    climb->pending -= isnan(climb->costs[index]) != 0;
    climb->costs[index] = result_cost(&trial->result);
    if (climb->costs[index] < cost_at(climb, climb->best))
        climb->best = trial->point;
    if (climb->stage != STAGE_OWN || !climb->strategy->tell ||
        !translate(climb->instance->space, trial->point, climb->own, &own_point))
        return;
    forecast_tell(climb->forecast, own_point, trial->result.outcome, trial->build_ns);
    climb->strategy->tell(climb->strategy_state, own_point, climb->costs[index]);
}

struct guide rewrite_guide_new(const struct instance *instance, const struct search_request *request,
                               struct error *err)
{
    struct climb *climb = memory_new(1, sizeof *climb);
    climb->instance = instance;
    climb->request = request;
    climb->rewrites = automatic_parameters(instance->spec);
    climb->best = instance->baseline;
    climb->own_spec = *instance->spec;
    for (size_t i = 0; i < instance->space->names.count; i++)
        if (climb->rewrites >> i & 1)
            climb->own_spec.parameters[i].chosen = (struct axis){
                &instance->space->axes[i].values[space_digit(instance->space, instance->baseline, i)], 1};
    climb->own = spec_space(&climb->own_spec, instance->problems[0], instance->target, err);
    if (!climb->own) {
        free(climb);
        return (struct guide){0};
    }
    climb->strategy =
        climb->own->listed && climb->own->valid <= FEW_POINTS ? &strategy_random : &strategy_model;
    climb->forecast = forecast_new(climb->own);
    climb->strategy_state = climb->strategy->start(climb->own, climb->forecast, request->settings->seed);
    add_point(climb, instance->baseline); /* the search tries it unasked */
    return (struct guide){"climb", climb, ask, tell};
}

void rewrite_guide_free(struct guide guide)
{
    struct climb *climb = guide.self;
    if (!climb)
        return;
    climb->strategy->free(climb->strategy_state);
    forecast_free(climb->forecast);
    space_free(climb->own);
    map_free(&climb->by_point);
    map_free(&climb->hopeless);
    arena_free(&climb->arena);
    free(climb);
}
