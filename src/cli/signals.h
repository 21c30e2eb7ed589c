/* Turns signals into a cancellation. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

#include "base/context.h"

/* From here on SIGINT, SIGTERM and SIGHUP cancel the context, and a second one ends the process. */
void signals_watch(struct context *context);

#endif
