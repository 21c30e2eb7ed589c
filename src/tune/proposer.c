#include "tune/proposer.h"

#include "base/clock.h"
#include "search/strategy.h"
#include "tune/warm_start.h"

#include <stdlib.h>

enum { QUICKEST_VARIANT_NS = 100000 };
/* The pace is judged after this many variants for each builder, or this share of the budget. */
enum { PACING_ROUNDS = 3 };
static const double PACING_SHARE = 0.1;

struct proposer {
    const struct search_request *request;
    const struct trials *trials;
    const struct strategy *strategy; /* null under a guide */
    void *state;
    struct map proposed; /* to 1, or to 0 once withdrawn */

    struct warm_start warm_start;
    struct points suggested; /* by earlier runs */
    size_t suggestions_taken;
    bool has_read_shards, has_read_runs;

    bool expects_to_try_all;
    uint64_t worked, first_work_ns;
};

static void adopt(struct proposer *proposer, const struct strategy *strategy)
{
    if (proposer->strategy)
        proposer->strategy->free(proposer->state);
    proposer->strategy = strategy;
    proposer->state = strategy->start(proposer->request->space, proposer->request->settings->seed);
    for (size_t i = 0; i < proposer->trials->count; i++)
        proposer_tell(proposer, &proposer->trials->items[i]);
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
    if (asked)
        return asked;
    if (request->evaluator.only_builds) /* a model would have nothing to learn from */
        return &strategy_random;
    proposer->expects_to_try_all = may_all_fit(request);
    return proposer->expects_to_try_all ? &strategy_random : &strategy_model;
}

struct proposer *proposer_new(const struct search_request *request, const struct trials *trials)
{
    struct proposer *proposer = memory_new(1, sizeof *proposer);
    proposer->request = request;
    proposer->trials = trials;
    proposer->warm_start = (struct warm_start){.history = &request->history,
                                               .space = request->space,
                                               .baseline = request->baseline,
                                               .arena = request->arena};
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

/* False if the point is another shard's, or has been proposed. */
static bool claim(struct proposer *proposer, uint64_t point)
{
    size_t is_proposed = 0;
    if (!space_in_share(proposer->request->space, point))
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
            *found = proposer->strategy->ask(proposer->state, point);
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
    if (!proposer->strategy)
        proposer->request->guide.tell(proposer->request->guide.self, trial);
    else if (proposer->strategy->tell)
        proposer->strategy->tell(proposer->state, trial->point, result_cost(&trial->result));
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
    double each_ns = (double)(clock_ns() - proposer->first_work_ns) / (double)(proposer->worked - 1);
    double untried = (double)(request->valid - proposer->trials->count);
    return each_ns * untried <= (1 - spent) * (double)request->settings->budget_ns;
}

bool proposer_review_pace(struct proposer *proposer)
{
    if (!proposer->worked++)
        proposer->first_work_ns = clock_ns();
    if (!proposer->expects_to_try_all)
        return false;
    double spent = tracker_spent(proposer->request->tracker);
    if (!pace_is_known(proposer, spent) || rest_fits_budget(proposer, spent))
        return false;
    proposer->expects_to_try_all = false;
    adopt(proposer, &strategy_model);
    return true;
}

bool proposer_learns(const struct proposer *proposer)
{
    return !proposer->strategy || proposer->strategy->tell;
}

const char *proposer_strategy(const struct proposer *proposer)
{
    bool is_auto = !strategy_find(proposer->request->settings->strategy);
    bool tried_all = proposer->trials->count == proposer->request->valid;
    if (is_auto && tried_all)
        return strategy_exhaustive.name;
    return proposer->strategy ? proposer->strategy->name : proposer->request->guide.name;
}
