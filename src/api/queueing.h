/* Queues a prepared winner's steps with one call's arguments. */
#ifndef API_QUEUEING_H
#define API_QUEUEING_H

#include "api/prepared.h"

/* The call must have been checked. */
bool queueing_launch(const struct prepared *prepared, const struct interface *interface,
                     const struct call *call, struct error *err);

#endif
