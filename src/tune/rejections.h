/* Looks for patterns among the rejected variants, which show that the fault may be in the space or its
 * reference. */
#ifndef TUNE_REJECTIONS_H
#define TUNE_REJECTIONS_H

#include "core/run.h"
#include "measure/reference.h"
#include "measure/sanitizer.h"

/* Runs a few of them under the sanitizer, and adds what it finds to their reasons. */
bool sanitize_rejections(struct sanitizer *sanitizer, struct reference *reference, struct run *run,
                         struct error *err);
/* Adds to the run's warnings. It may leave other data on the GPU than the reference's. */
bool warn_of_rejections(struct reference *reference, struct run *run, struct error *err);

#endif
