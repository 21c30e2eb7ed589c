/* Time. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <stdint.h>

#define MILLISECOND_NS UINT64_C(1000000)
#define SECOND_NS UINT64_C(1000000000)

/* Monotonic. */
uint64_t clock_ns(void);

void clock_sleep(uint64_t duration_ns);

#endif
