/* A run, as the library gives it to its caller. */
#ifndef API_RESULT_H
#define API_RESULT_H

#include "api/gputune.h"
#include "core/run.h"

/* It borrows nothing. Release it with gputune_result_free. */
gputune_result *result_of_run(const struct run *run) NEVER_NULL;

#endif
