/*
 * Runs a search of a space's kernels against a reference that works.
 *
 * A space with no reference of its own is checked against its baseline. Only running that shows whether it
 * works, and a rerun that finds every result stored should run nothing. So the search starts at once, and
 * stops if the reference fails. It then starts again with the next variant as the reference, until one works.
 */
#ifndef TUNE_REFERENCE_CHOICE_H
#define TUNE_REFERENCE_CHOICE_H

#include "tune/kernel_evaluator.h"
#include "tune/search.h"

/* Fills in the run's trials and method, and leaves the reference in the evaluator, for the caller to free. */
bool search_with_reference(struct kernel_evaluator *kernels, const struct search_request *request,
                           struct run *run, struct error *err);

#endif
