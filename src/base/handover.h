/* Runs a program as if it had been started in this process's place: with its streams, its signals and its
 * exit status. */
#ifndef BASE_HANDOVER_H
#define BASE_HANDOVER_H

#include "base/text.h"

/* So that a write past the file size limit is an ordinary error. The program gets what this process
 * inherited. */
void handover_ignore_size_signal(void);

/* `environment` has "NAME=value", overriding ours. It returns only on an error. */
bool handover_become(const struct texts *command, const struct texts *environment, struct error *err);

/* For a caller with work left to do. It passes on the signals that are sent to this process alone, and gives
 * the status as waitpid does. Signals stay blocked afterwards, so end with handover_end_as. */
bool handover_wait(const struct texts *command, const struct texts *environment, int *status,
                   struct error *err);
/* Ends this process with the same exit status or signal. */
_Noreturn void handover_end_as(int status);

#endif
