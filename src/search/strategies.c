#include "search/strategy.h"

const struct strategy *const strategies[] = {&strategy_exhaustive, &strategy_random, &strategy_model, NULL};

const struct strategy *strategy_find(const char *name)
{
    const struct strategy *const *strategy = strategies;
    while (*strategy && !text_equal((*strategy)->name, name))
        strategy++;
    return *strategy;
}
