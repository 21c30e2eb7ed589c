/* Decides which point comes next: the baseline, then the strategy's choices, each once. */
#ifndef TUNE_PROPOSER_H
#define TUNE_PROPOSER_H

#include "tune/tuning.h"

struct proposer;

struct proposer *proposer_new(struct tuning *tuning);
void proposer_free(struct proposer *proposer);
bool proposer_ask(struct proposer *proposer, uint64_t *point);
void proposer_tell(struct proposer *proposer, uint64_t point, double cost);
bool proposer_learns(const struct proposer *proposer);
/* The name to report. */
const char *proposer_strategy(const struct proposer *proposer);

#endif
