/* Warns of parts of a space, or of earlier work, that turn out to do nothing or to prove little. */
#ifndef TUNE_WARNINGS_H
#define TUNE_WARNINGS_H

#include "space/instance.h"
#include "store/store.h"
#include "worker/requests.h"

/* Each adds to the run's warnings, which live in the arena. */
void warn_of_idle_parameters(const struct instance *instance, struct run *run, struct arena *arena);
/* `plan` is the winner's, compiled. */
void warn_of_impossible_speed(const struct trial *winner, const struct plan *plan, struct run *run,
                              struct arena *arena);
void warn_of_disturbed_results(struct run *run, struct arena *arena);
bool warn_of_unused_shards(struct store *store, struct run *run, struct arena *arena, struct error *err);

/* `seen` is from the last of several attempts at the final round. */
void warn_of_disturbance(const struct disturbance *seen, int attempts, struct texts *warnings,
                         struct arena *arena);
/* `baseline` is its compiled plan. */
void warn_of_symbols(const struct spec *spec, const struct plan *baseline, struct texts *warnings,
                     struct arena *arena);

#endif
