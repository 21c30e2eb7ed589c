#include "tune/proposer.h"

#include "search/strategy.h"
#include "tune/warm_start.h"

#include <math.h>
#include <stdlib.h>

enum { QUICKEST_VARIANT_NS = 100000 };
/* The pace is judged after this many variants for each builder, or this share of the budget. */
enum { PACING_ROUNDS = 3 };
static const double PACING_SHARE = 0.1;
/* A smaller space is tried whole at every shape. */
enum { LEAST_PRUNED_SPACE = 17 };
/* With other shapes to start from, `auto` ends the model's search after this many results with no gain. */
enum { PATIENCE = 64 };
static const double GAIN = 0.99;

struct proposer {
    const struct search_request *request;
    const struct trials *trials;
    const struct strategy *strategy; /* null under a guide */
    void *state;
    struct forecast *forecast;
    struct map proposed; /* to 1, or to 0 once withdrawn */

    struct warm_start warm_start;
    struct points suggested; /* by earlier runs */
    size_t suggestions_taken;
    bool has_read_shards, has_read_runs;

    double cost_to_beat;
    size_t results_since_gain;
    struct points ruled_out;

    bool expects_to_try_all;
    uint64_t worked, first_work_ns;
};

static bool is_auto(const struct proposer *proposer)
{
    return !strategy_find(proposer->request->settings->strategy);
}

static void tell_strategy(struct proposer *proposer, const struct trial *trial)
{
    if (!proposer->strategy)
        proposer->request->guide.tell(proposer->request->guide.self, trial);
    else if (proposer->strategy->tell)
        proposer->strategy->tell(proposer->state, trial->point, result_cost(&trial->result));
}

static void adopt(struct proposer *proposer, const struct strategy *strategy)
{
    if (proposer->strategy)
        proposer->strategy->free(proposer->state);
    proposer->strategy = strategy;
    proposer->state =
        strategy->start(proposer->request->space, proposer->forecast, proposer->request->settings->seed);
    if (proposer->request->shapes && strategy->hint)
        shape_model_hint(proposer->request->shapes, strategy, proposer->state);
    for (size_t i = 0; i < proposer->trials->count; i++)
        tell_strategy(proposer, &proposer->trials->items[i]);
}

static bool may_all_fit(const struct search_request *request)
{
    const struct search_settings *settings = request->settings;
    if (!request->space->listed || !request->valid)
        return false;
    if (settings->max_evals && request->valid > settings->max_evals)
        return false;
    return request->valid <= settings->budget_ns / QUICKEST_VARIANT_NS;
}

static const struct strategy *first_strategy(struct proposer *proposer)
{
    const struct search_request *request = proposer->request;
    const struct strategy *asked = strategy_find(request->settings->strategy);
    if (request->only)
        return &strategy_exhaustive;
    if (asked)
        return asked;
    if (request->evaluator.only_builds) /* a model would have nothing to learn from */
        return &strategy_random;
    proposer->expects_to_try_all = may_all_fit(request);
    return proposer->expects_to_try_all ? &strategy_random : &strategy_model;
}

struct proposer *proposer_new(const struct search_request *request, const struct trials *trials,
                              struct forecast *forecast)
{
    struct proposer *proposer = memory_new(1, sizeof *proposer);
    proposer->request = request;
    proposer->trials = trials;
    proposer->forecast = forecast;
    proposer->warm_start = (struct warm_start){.history = &request->history,
                                               .space = request->space,
                                               .baseline = request->baseline,
                                               .arena = request->arena};
    proposer->cost_to_beat = INFINITY;
    for (size_t i = 0; i < trials->count; i++)
        map_put(&proposer->proposed, key_of_number(trials->items[i].point), 1);
    if (request->shapes) {
        shape_model_add_leaders(request->shapes, &proposer->suggested, request->arena);
        shape_model_tell_forecast(request->shapes, forecast);
    }
    if (request->only)
        proposer->suggested = *request->only;
    if (!request->guide.self || strategy_find(request->settings->strategy))
        adopt(proposer, first_strategy(proposer));
    return proposer;
}

void proposer_free(struct proposer *proposer)
{
    if (proposer->strategy)
        proposer->strategy->free(proposer->state);
    map_free(&proposer->proposed);
    free(proposer);
}

/* False if the point is not valid here, is another shard's, or has been proposed. */
static bool claim(struct proposer *proposer, uint64_t point)
{
    size_t is_proposed = 0;
    if (!space_contains(proposer->request->space, point))
        return false;
    map_find(&proposer->proposed, key_of_number(point), &is_proposed);
    map_put(&proposer->proposed, key_of_number(point), 1);
    return !is_proposed;
}

static bool has_suggestions(const struct proposer *proposer)
{
    return proposer->suggestions_taken < proposer->suggested.count;
}

/* Every strategy takes in the shards' results. Only one that learns gains from other runs' leaders. */
static bool gather_suggestions(struct proposer *proposer, struct error *err)
{
    if (proposer->request->only)
        return true;
    if (!proposer->has_read_shards) {
        proposer->has_read_shards = true;
        if (!warm_start_from_shards(&proposer->warm_start, &proposer->suggested, err))
            return false;
    }
    if (proposer->has_read_runs || has_suggestions(proposer) || !proposer_learns(proposer))
        return true;
    proposer->has_read_runs = true;
    return warm_start_from_runs(&proposer->warm_start, &proposer->suggested, err);
}

/* A strategy that learns knows the clock. If even its choice cannot be built in time, nothing can. */
static bool ask_strategy(struct proposer *proposer, uint64_t *point)
{
    const bool has_settled = proposer->request->shapes && is_auto(proposer) && proposer_learns(proposer) &&
                             proposer->results_since_gain >= PATIENCE;
    return !proposer->request->only && !has_settled && proposer->strategy->ask(proposer->state, point) &&
           !(proposer_learns(proposer) && forecast_is_too_slow(proposer->forecast, *point, 0));
}

bool proposer_ask(struct proposer *proposer, uint64_t *point, bool *found, struct error *err)
{
    *found = true;
    *point = proposer->request->baseline;
    if (proposer->request->has_baseline && claim(proposer, *point))
        return true;
    do {
        if (!gather_suggestions(proposer, err))
            return false;
        if (has_suggestions(proposer))
            *point = proposer->suggested.items[proposer->suggestions_taken++];
        else if (proposer->strategy)
            *found = ask_strategy(proposer, point);
        else
            *found = proposer->request->guide.ask(proposer->request->guide.self, point);
    } while (*found && !claim(proposer, *point));
    return true;
}

void proposer_note_baseline(struct proposer *proposer, struct key key)
{
    proposer->warm_start.baseline_key = key;
}

void proposer_tell(struct proposer *proposer, const struct trial *trial)
{
    forecast_tell(proposer->forecast, trial->point, trial->result.outcome, trial->build_ns);
    tell_strategy(proposer, trial);
    proposer->results_since_gain += trial->result.outcome != OUTCOME_SKIPPED;
    if (result_cost(&trial->result) < proposer->cost_to_beat) {
        proposer->cost_to_beat = GAIN * result_cost(&trial->result);
        proposer->results_since_gain = 0;
    }
}

bool proposer_rules_out(struct proposer *proposer, const struct trial *trial)
{
    const struct search_request *request = proposer->request;
    const bool is_ruled_out =
        request->shapes && proposer->expects_to_try_all && request->valid >= LEAST_PRUNED_SPACE &&
        !trial->is_baseline &&
        shape_model_rules_out(request->shapes, request->space, proposer->trials, trial->point);
    if (is_ruled_out)
        *ARENA_PUSH(request->arena, proposer->ruled_out.items, proposer->ruled_out.count) = trial->point;
    return is_ruled_out;
}

bool proposer_reconsider(struct proposer *proposer)
{
    const struct search_request *request = proposer->request;
    struct points *ruled_out = &proposer->ruled_out, *suggested = &proposer->suggested;
    const size_t count = ruled_out->count;
    ruled_out->count = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t point = ruled_out->items[i];
        if (shape_model_rules_out(request->shapes, request->space, proposer->trials, point)) {
            ruled_out->items[ruled_out->count++] = point;
        } else {
            proposer_withdraw(proposer, point);
            *ARENA_PUSH(request->arena, suggested->items, suggested->count) = point;
        }
    }
    return ruled_out->count < count;
}

void proposer_withdraw(struct proposer *proposer, uint64_t point)
{
    map_put(&proposer->proposed, key_of_number(point), 0);
}

static bool pace_is_known(const struct proposer *proposer, double spent)
{
    if (proposer->worked < 2)
        return false;
    return proposer->worked > PACING_ROUNDS * proposer->request->evaluator.builders || spent >= PACING_SHARE;
}

static bool rest_fits_budget(const struct proposer *proposer, double spent)
{
    const struct search_request *request = proposer->request;
    double each_ns =
        (double)(tracker_now_ns(request->tracker) - proposer->first_work_ns) / (double)(proposer->worked - 1);
    double untried = (double)(request->valid - proposer->trials->count - proposer->ruled_out.count);
    return each_ns * untried <= (1 - spent) * (double)request->settings->budget_ns;
}

bool proposer_review_pace(struct proposer *proposer)
{
    if (!proposer->worked++)
        proposer->first_work_ns = tracker_now_ns(proposer->request->tracker);
    if (!proposer->expects_to_try_all)
        return false;
    double spent = tracker_spent(proposer->request->tracker);
    if (!pace_is_known(proposer, spent) || rest_fits_budget(proposer, spent))
        return false;
    proposer->expects_to_try_all = false;
    proposer->results_since_gain = 0;
    while (proposer->ruled_out.count)
        proposer_withdraw(proposer, proposer->ruled_out.items[--proposer->ruled_out.count]);
    adopt(proposer, &strategy_model);
    return true;
}

bool proposer_learns(const struct proposer *proposer)
{
    return !proposer->strategy || proposer->strategy->tell;
}

const char *proposer_strategy(const struct proposer *proposer)
{
    bool tried_all = proposer->trials->count == proposer->request->valid;
    if (is_auto(proposer) && tried_all)
        return strategy_exhaustive.name;
    if (proposer->ruled_out.count)
        return "shapes";
    return proposer->strategy ? proposer->strategy->name : proposer->request->guide.name;
}
