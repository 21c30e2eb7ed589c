/* Time, and requests to stop. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include "base/error.h"

#include <stdint.h>

#define MILLISECOND_NS UINT64_C(1000000)
#define SECOND_NS UINT64_C(1000000000)

/* Monotonic. */
uint64_t clock_ns(void);

/* From here on SIGINT, SIGTERM and SIGHUP ask for a clean stop, and a second one ends the process. */
void interrupt_watch(void);
/* The signal that asked for a stop, or zero. */
int interrupt_signal(void);
/* False, with the error set, once a stop has been asked for. */
bool interrupt_check(struct error *err);

void interrupt_forget(void);

#endif
