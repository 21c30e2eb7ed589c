/* Runs a search against recorded times, with no GPU. */
#ifndef TUNE_REPLAY_H
#define TUNE_REPLAY_H

#include "core/recording.h"
#include "tune/session.h"

/* It reads the strategy, the seed and the limit; and `jobs` is how many results the strategy is owed at once.
 */
bool replay(const struct recording *recording, const struct tune_settings *settings, struct arena *arena,
            struct replay_report *report, struct error *err);

#endif
