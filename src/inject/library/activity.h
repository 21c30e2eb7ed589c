/* Writes CUPTI's activity records to the log: the driver's JIT work, and the kernels that ran. */
#ifndef INJECT_LIBRARY_ACTIVITY_H
#define INJECT_LIBRARY_ACTIVITY_H

#include "cuda/cupti.h"

/* Takes one buffer of records. */
void activity_log(const struct cupti *cupti, uint8_t *buffer, size_t used);

#endif
