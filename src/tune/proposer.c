#include "tune/proposer.h"

#include "base/clock.h"
#include "search/strategy.h"

#include <math.h>
#include <stdlib.h>

enum { QUICKEST_VARIANT_NS = 100000 };
/* The pace is judged after a few rounds of the compilers, or this share of the budget. */
static const double PACING_SHARE = 0.1;

struct proposer {
    struct tuning *tuning;
    const struct strategy *strategy;
    void *state;
    bool hoping;         /* `auto` still expects to try everything */
    struct map proposed; /* to 1, or to 0 once withdrawn */
    struct points precedents;
    bool has_shards, has_precedents;
    uint64_t worked, first_work_ns;
};

static void adopt(struct proposer *proposer, const struct strategy *strategy)
{
    const struct tuning *tuning = proposer->tuning;
    if (proposer->strategy)
        proposer->strategy->free(proposer->state);
    proposer->strategy = strategy;
    proposer->state = strategy->start(tuning->instance->space, tuning->session->settings->seed);
    for (size_t i = 0; i < tuning->run->trials.count; i++)
        proposer_tell(proposer, &tuning->run->trials.items[i]);
}

static bool may_all_fit(const struct tuning *tuning)
{
    const struct tune_settings *settings = tuning->session->settings;
    uint64_t valid = tuning->run->coverage.valid;
    return tuning->instance->space->listed && (valid || !tuning->run->coverage.shard[0]) &&
           valid <= settings->budget_ns / QUICKEST_VARIANT_NS &&
           (!settings->max_evals || valid <= settings->max_evals);
}

struct proposer *proposer_new(struct tuning *tuning)
{
    const struct strategy *asked = strategy_find(tuning->session->settings->strategy);
    struct proposer *proposer = memory_new(1, sizeof *proposer);
    bool times = tuning->session->worker != NULL;
    proposer->tuning = tuning;
    proposer->hoping = !asked && times && may_all_fit(tuning);
    /* Trying everything in a random order shows the true pace, and gives a model a fair start. */
    adopt(proposer, asked ? asked : proposer->hoping || !times ? &strategy_random : &strategy_model);
    return proposer;
}

void proposer_free(struct proposer *proposer)
{
    proposer->strategy->free(proposer->state);
    map_free(&proposer->proposed);
    free(proposer);
}

static bool claim(struct proposer *proposer, uint64_t point)
{
    size_t held = 0;
    if (!space_in_share(proposer->tuning->instance->space, point))
        return false;
    map_find(&proposer->proposed, key_of_number(point), &held);
    map_put(&proposer->proposed, key_of_number(point), 1);
    return !held;
}

bool proposer_ask(struct proposer *proposer, uint64_t *point, bool *found)
{
    struct points *precedents = &proposer->precedents;
    *point = proposer->tuning->instance->baseline;
    for (*found = true; *found && !claim(proposer, *point);) {
        if (!proposer->has_shards && !precedents_of_shards(proposer->tuning, precedents))
            return false;
        proposer->has_shards = true;
        if (proposer_learns(proposer) && !precedents->count && !proposer->has_precedents) {
            *precedents = (struct points){0};
            proposer->has_precedents = true;
            if (!precedents_find(proposer->tuning, precedents))
                return false;
        }

        if (precedents->count) {
            *point = *precedents->items++;
            precedents->count--;
        } else {
            *found = proposer->strategy->ask(proposer->state, point);
        }
    }
    return true;
}

void proposer_tell(struct proposer *proposer, const struct trial *trial)
{
    if (proposer->strategy->tell)
        proposer->strategy->tell(proposer->state, trial->point,
                                 trial->result.outcome == OUTCOME_OK ? trial->result.cost : INFINITY);
}

void proposer_withdraw(struct proposer *proposer, uint64_t point)
{
    map_put(&proposer->proposed, key_of_number(point), 0);
}

bool proposer_changes_course(struct proposer *proposer)
{
    const struct tuning *tuning = proposer->tuning;
    double spent = tuning_spent(tuning);
    if (!proposer->worked++)
        proposer->first_work_ns = clock_ns();
    if (!proposer->hoping || proposer->worked < 2 ||
        (proposer->worked <= 3 * tuning->run->effort.compilers && spent < PACING_SHARE))
        return false;
    double each_ns = (double)(clock_ns() - proposer->first_work_ns) / (double)(proposer->worked - 1);
    proposer->hoping = each_ns * (double)(tuning->run->coverage.valid - tuning->run->trials.count) <=
                       (1 - spent) * (double)tuning->session->settings->budget_ns;
    if (!proposer->hoping)
        adopt(proposer, &strategy_model);
    return !proposer->hoping;
}

bool proposer_learns(const struct proposer *proposer)
{
    return proposer->strategy->tell != NULL;
}

const char *proposer_strategy(const struct proposer *proposer)
{
    const struct run *run = proposer->tuning->run;
    bool automatic = !strategy_find(proposer->tuning->session->settings->strategy);
    return automatic && run->trials.count == run->coverage.valid ? strategy_exhaustive.name
                                                                 : proposer->strategy->name;
}
