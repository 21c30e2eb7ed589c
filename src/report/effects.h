/* How much each parameter matters in a run. */
#ifndef REPORT_EFFECTS_H
#define REPORT_EFFECTS_H

#include "core/run.h"

struct level {
    struct value value;
    double best_ns; /* of the variants with this value */
};

struct effect {
    size_t parameter;
    double alone;   /* slowest over fastest among variants that differ only in it, as a median; zero if there
                       are none */
    double at_best; /* the worst level's best time, over the best of all */
    struct level *levels; /* fastest first */
    size_t level_count;
};

struct effects {
    struct effect *items; /* largest first; only the parameters that passed with several values */
    size_t count;
};

struct effects effects_of(const struct trials *trials, struct arena *arena);
json_t *effects_json(struct effects effects, const struct texts *parameter_names);

/* The same for trials that come one at a time. It keeps a few bytes of each. */
struct effect_tally;
/* The effects live in the arena. */
struct effect_tally *effect_tally_new(size_t parameter_count, struct arena *arena) NEVER_NULL;
void effect_tally_add(struct effect_tally *tally, const struct trial *trial);
/* Frees the tally. */
struct effects effect_tally_finish(struct effect_tally *tally);

#endif
