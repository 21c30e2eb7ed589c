/* What a run says about steady load: that its winner would reach the power cap, or that its launches run back
 * to back on data that they change. */
#ifndef TUNE_STEADY_LOAD_H
#define TUNE_STEADY_LOAD_H

#include "core/run.h"
#include "measure/reference.h"

bool suits_power_trial(const struct trial *trial);
/* Unless the run was timed under steady load, runs its winner with no pauses for a moment. */
bool warn_of_power_cap(struct reference *reference, struct run *run, struct arena *arena, struct error *err);
void warn_of_changing_data(const struct workload *workload, struct run *run, struct arena *arena);

#endif
