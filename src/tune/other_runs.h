/* What the other stored runs of a space mean for the one in progress. */
#ifndef TUNE_OTHER_RUNS_H
#define TUNE_OTHER_RUNS_H

#include "measure/session.h"
#include "tune/history.h"

/*
 * Makes the variants wrong that have failed elsewhere, and warns of them. store/disqualified.h has the rule
 * for runs of the same files. A failure from before the files were edited counts too, if the variant would
 * still be run there under the same result key.
 */
bool disqualify_known_failures(const struct history *history, struct session *session,
                               const struct spec *spec, struct arena *arena, struct error *err);

/* Whether this finished run's winner has failed in another run since. */
bool winner_is_disqualified(const struct history *history, bool *is_disqualified, struct error *err);

/* Warns if an earlier run's winner is faster than this finished run's, and says which of the two counts. */
bool warn_of_faster_run(const struct history *history, struct arena *arena, struct error *err);

#endif
