/* The one definition of best and tied. */
#ifndef STORE_RANKING_H
#define STORE_RANKING_H

#include "core/run.h"

struct ranking {
    const struct trials *trials;
    /* The trials that are ok: the winner, its ties, then the rest by cost. Those that ran under steady load
     * come before those that did not. */
    const struct trial **order;
    size_t count, tie_count;
    const struct trial *best;     /* null until a final round has been run, and if nothing passed */
    const struct trial *baseline; /* null if it was not tried; it may have failed */
    double speedup;               /* in time; zero unless both were timed in the final round */
};

struct ranking ranking_of(const struct trials *trials, struct arena *arena);
/* The baseline's energy over the winner's; zero unless both were measured. */
double ranking_energy_ratio(const struct ranking *ranking);
/* True if other variants were tried and failed, and all that passed have the baseline's code and launches. */
bool only_baseline_passed(const struct trials *trials);
/* True when the intervals are apart and the medians differ by more than 0.5%. */
bool clearly_slower(struct estimate slow, struct estimate fast);
/* Whether two of these trials' final costs are tied. */
bool trials_tie(const struct trials *trials, struct estimate slow, struct estimate fast);
/* The larger of the trial's shares of the measured bandwidth and arithmetic limits, or zero. */
double fraction_of_limit(const struct run *run, const struct trial *trial);
/* The unit whose peak that share is of; unknown if it is of a copy. */
enum math_unit limit_unit(const struct run *run);
/* What to say of a share of that unit's peak, or of a copy, if it shows as over 100%; otherwise null. */
const char *share_warning(double share, enum math_unit unit, struct arena *arena);

#endif
