/* The final round's arithmetic: who takes part, and how many samples each gets. It measures nothing. */
#ifndef TUNE_FINAL_POLICY_H
#define TUNE_FINAL_POLICY_H

#include "store/ranking.h"

enum { FINAL_PASS_COUNT = 3 };

/* Indexes into the trials. No two finalists have the same code and launches. */
struct finalist_choice {
    size_t *items;
    size_t count;
};

struct final_policy {
    /* The trials must have no final costs. */
    struct finalist_choice (*choose)(const struct trials *trials, struct arena *arena);
    uint32_t (*rounds)(size_t pass);
    /* Zero for a finalist that has dropped out. `ranking` is as it stands before this pass. */
    uint32_t (*samples)(const struct trial *finalist, size_t pass, const struct ranking *ranking);
    /* Whether the pass can still change the outcome. */
    bool (*needs_pass)(size_t pass, const struct ranking *ranking);
};

/* Under steady load a sample is a window of up to a second, so there are fewer finalists and samples. One of
 * many shapes has only the closest finalists. */
const struct final_policy *final_policy_for(enum timing timing, bool is_one_of_many) NEVER_NULL;
/* Does nothing if it has failed, or if a finalist has the same code and launches. */
void final_admit(struct finalist_choice *choice, const struct trials *trials, const struct trial *trial,
                 struct arena *arena);

/* False for one that is both slow and far behind. It cannot win unless the round starts over. */
bool final_checks_thoroughly(const struct trial *finalist, const struct ranking *ranking);
bool final_affords_new_data(const struct ranking *ranking);

#endif
