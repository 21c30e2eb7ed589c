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
json_t *effects_json(const struct trials *trials);

#endif
