/* Writes CUPTI's activity records to the log: the driver's JIT work, and the kernels and copies that ran. */
#ifndef INJECT_LIBRARY_ACTIVITY_H
#define INJECT_LIBRARY_ACTIVITY_H

#include "cuda/cupti.h"

/* `watched` is as in INJECTION_WATCH. */
void activity_start(const struct cupti *opened, unsigned watched);
/* Takes one buffer of records. */
void activity_log(uint8_t *buffer, size_t used);
/* Has each kernel that starts between these two calls logged on its own too. A job's window reopens for each
 * step, and keeps its start. The first gives the present time, by the records' clock. */
uint64_t activity_open_window(size_t job);
void activity_close_window(size_t job);

#endif
