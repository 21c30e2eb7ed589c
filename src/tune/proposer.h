/* Decides which point comes next: the baseline, any precedents, then the strategy's choices, each once. */
#ifndef TUNE_PROPOSER_H
#define TUNE_PROPOSER_H

#include "tune/tuning.h"

struct proposer;

struct proposer *proposer_new(struct tuning *tuning) NEVER_NULL;
void proposer_free(struct proposer *proposer);

bool proposer_ask(struct proposer *proposer, uint64_t *point, bool *found);
void proposer_tell(struct proposer *proposer, const struct trial *trial);
/* Takes back a point that will not be tried for now. */
void proposer_withdraw(struct proposer *proposer, uint64_t point);
/* Call it after each variant that took work. True if `auto` has just given up trying everything. */
bool proposer_changes_course(struct proposer *proposer);

bool proposer_learns(const struct proposer *proposer);
/* The name to report. */
const char *proposer_strategy(const struct proposer *proposer);

#endif
