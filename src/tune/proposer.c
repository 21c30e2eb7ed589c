#include "tune/proposer.h"

#include "search/strategy.h"

#include <stdlib.h>

struct proposer {
    struct tuning *tuning;
    const struct strategy *strategy;
    void *state;
    struct map proposed;
};

struct proposer *proposer_new(struct tuning *tuning)
{
    const struct tune_settings *settings = tuning->session->settings;
    struct proposer *proposer = memory_new(1, sizeof *proposer);
    proposer->tuning = tuning;
    proposer->strategy = strategy_find(settings->strategy);
    /* If the budget runs out, a random order has at least seen all of the space. */
    proposer->strategy = proposer->strategy ? proposer->strategy : &strategy_random;
    proposer->state = proposer->strategy->start(tuning->instance->space, settings->seed);
    return proposer;
}

void proposer_free(struct proposer *proposer)
{
    if (!proposer)
        return;
    proposer->strategy->free(proposer->state);
    map_free(&proposer->proposed);
    free(proposer);
}

bool proposer_ask(struct proposer *proposer, uint64_t *point)
{
    *point = proposer->tuning->instance->baseline;
    while (!map_add(&proposer->proposed, key_of_number(*point)))
        if (!proposer->strategy->ask(proposer->state, point))
            return false;
    return true;
}

void proposer_tell(struct proposer *proposer, uint64_t point, double cost)
{
    if (proposer->strategy->tell)
        proposer->strategy->tell(proposer->state, point, cost);
}

bool proposer_learns(const struct proposer *proposer)
{
    return proposer->strategy->tell != NULL;
}

const char *proposer_strategy(const struct proposer *proposer)
{
    const struct run *run = proposer->tuning->run;
    bool automatic = !strategy_find(proposer->tuning->session->settings->strategy);
    return automatic && run->trial_count == run->valid ? strategy_exhaustive.name : proposer->strategy->name;
}
