/*
 * The search loop. It keeps the evaluator's builders busy with the points that the proposer offers, and
 * measures whichever variant is built first. Nothing is measured twice: a variant takes its stored result if
 * it has one, and otherwise that of any variant with the same code and launches. Each new result is saved at
 * once. Those that the watcher finds disturbed are measured again at the end.
 */
#ifndef TUNE_SEARCH_H
#define TUNE_SEARCH_H

#include "tune/search_request.h"

struct search_report {
    const char *strategy; /* the one to name */
    uint64_t measured;
    /* Ok unless the reference failed when the data was loaded. The search then stopped, with nothing measured
     * or saved. */
    struct result reference_failure;
};

/* Appends to `trials`, which are the history's run's if there is a history, and tries none of those again.
 * That no variant passed is no error. */
bool search_run(const struct search_request *request, struct trials *trials, struct search_report *report,
                struct error *err);

#endif
