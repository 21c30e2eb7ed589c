/* The evaluator of a space's kernels, through a measuring session. If the session has no GPU, it only builds.
 */
#ifndef TUNE_KERNEL_EVALUATOR_H
#define TUNE_KERNEL_EVALUATOR_H

#include "measure/reference.h"
#include "measure/sanitizer.h"
#include "tune/evaluator.h"
#include "tune/tracker.h"

struct kernel_evaluator {
    struct session *session;
    const struct instance *instance;
    struct reference *reference; /* set it before each search */
    struct tracker *tracker;
    struct arena *arena;    /* for values, reasons and warnings */
    struct texts *warnings; /* where those go */
    struct sanitizer sanitizer;
};

struct evaluator kernel_evaluator(struct kernel_evaluator *kernels);

#endif
