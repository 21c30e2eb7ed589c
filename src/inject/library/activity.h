/* Writes CUPTI's activity records to the log: the driver's JIT work, and the kernels and copies that ran. */
#ifndef INJECT_LIBRARY_ACTIVITY_H
#define INJECT_LIBRARY_ACTIVITY_H

#include "cuda/cupti.h"

/* Takes one buffer of records. `watched` is as in INJECTION_WATCH. */
void activity_log(const struct cupti *cupti, unsigned watched, uint8_t *buffer, size_t used);
/* Has each kernel of this driver call logged on its own too. */
void activity_watch_launch(uint32_t correlation);

#endif
