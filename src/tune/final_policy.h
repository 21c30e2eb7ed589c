/* The final round's arithmetic: who takes part, and how many samples each gets. It measures nothing. */
#ifndef TUNE_FINAL_POLICY_H
#define TUNE_FINAL_POLICY_H

#include "store/ranking.h"

enum { FINAL_PASS_COUNT = 3, STEADY_PASS_COUNT = 2 };

/* Indexes into the trials. No two finalists have the same code and launches. */
struct finalist_choice {
    size_t *items;
    size_t count;
};

/* The trials must have no final costs. */
struct finalist_choice final_choose(const struct trials *trials, struct arena *arena);
/* False for one that is both slow and far behind. It cannot win unless the round starts over. */
bool final_checks_thoroughly(const struct trial *finalist, const struct ranking *ranking);
bool final_affords_new_data(const struct ranking *ranking);
uint32_t final_rounds(size_t pass);
/* Zero for a finalist that has dropped out. `ranking` is as it stands before this pass. */
uint32_t final_samples(const struct trial *finalist, size_t pass, const struct ranking *ranking);
/* Whether the pass can still change the outcome. */
bool final_needs_pass(size_t pass, const struct ranking *ranking);

/* Under steady load a sample is a window of about half a second, so these take the place of those above. */
struct finalist_choice final_choose_steady(const struct trials *trials, struct arena *arena);
uint32_t final_steady_rounds(size_t pass);
uint32_t final_steady_samples(const struct trial *finalist, size_t pass, const struct ranking *ranking);
bool final_needs_steady_pass(size_t pass, const struct ranking *ranking);

#endif
