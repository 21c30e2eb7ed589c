/* Runs a search against recorded times, with no GPU. */
#ifndef TUNE_REPLAY_H
#define TUNE_REPLAY_H

#include "core/recording.h"
#include "tune/session.h"

struct replay_report {
    struct run run;       /* its parameters, strategy, seed, counts and trials */
    struct trial optimum; /* of the whole recording; it has no values if nothing there is ok */
    size_t repeats;       /* rows left out, as an earlier one has their parameters */
};

/* It reads the strategy, the seed and the limit; and `jobs` is how many results the strategy is owed at once.
 */
bool replay(const struct recording *recording, const struct tune_settings *settings, struct arena *arena,
            struct replay_report *report, struct error *err);

#endif
