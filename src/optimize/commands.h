/* Waiting for a user's shell command, and reading its log. */
#ifndef OPTIMIZE_COMMANDS_H
#define OPTIMIZE_COMMANDS_H

#include "base/supervisor.h"
#include "tune/tracker.h"

/* Waits unless the context is cancelled first. The tracker reports meanwhile, and may be null. */
bool command_await(const struct context *context, const struct tracker *tracker, struct child *supervisor,
                   struct ending *ending, struct error *err);
/* The line of a log that says most about a failure, without the path of the command's folder; or empty. */
const char *log_excerpt(const char *log, const char *folder, struct arena *arena) NEVER_NULL;

#endif
