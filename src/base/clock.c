#include "base/clock.h"

#include <time.h>

uint64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
}

void clock_sleep(uint64_t duration_ns)
{
    nanosleep(&(struct timespec){(time_t)(duration_ns / SECOND_NS), (long)(duration_ns % SECOND_NS)}, NULL);
}
