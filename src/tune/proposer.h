/*
 * Decides which point comes next: the baseline, then what other shapes and earlier runs suggest, then the
 * strategy's choices. It offers each point once.
 *
 * The `auto` strategy starts by trying everything in a random order, if that could fit the budget. Once the
 * pace shows that it will not, the model takes over, and the random results give it a fair start.
 */
#ifndef TUNE_PROPOSER_H
#define TUNE_PROPOSER_H

#include "search/forecast.h"
#include "tune/search_request.h"

struct proposer;

/* `trials` are the search's, as they grow. It tells the forecast of each. */
struct proposer *proposer_new(const struct search_request *request, const struct trials *trials,
                              struct forecast *forecast) NEVER_NULL;
void proposer_free(struct proposer *proposer);

bool proposer_ask(struct proposer *proposer, uint64_t *point, bool *found, struct error *err);
/* The baseline's result key shows which stored runs can be used whole. */
void proposer_note_baseline(struct proposer *proposer, struct key key);
void proposer_tell(struct proposer *proposer, const struct trial *trial);
/* Whether other shapes show by now that it cannot win. It is then not tried. */
bool proposer_rules_out(struct proposer *proposer, const struct trial *trial);
/* Offers again those that later results no longer rule out. False if there are none. */
bool proposer_reconsider(struct proposer *proposer);
/* Takes back a point that will not be tried for now. */
void proposer_withdraw(struct proposer *proposer, uint64_t point);
/* Call it after each variant that took work. True if `auto` has just handed over to the model. */
bool proposer_review_pace(struct proposer *proposer);

bool proposer_learns(const struct proposer *proposer);
/* The name to report. */
const char *proposer_strategy(const struct proposer *proposer);

#endif
