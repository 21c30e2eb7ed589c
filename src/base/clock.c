#include "base/clock.h"

#include <signal.h>
#include <stdatomic.h>
#include <time.h>

static atomic_int received_signal;

uint64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
}

static void note_signal(int number)
{
    received_signal = number;
}

void interrupt_watch(void)
{
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    struct sigaction hangup;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* nohup stays in force */
        sigaction(SIGHUP, &action, NULL);
}

int interrupt_signal(void)
{
    return received_signal;
}

bool interrupt_check(struct error *err)
{
    return !received_signal || error_set(err, ERROR_INTERRUPTED, "interrupted");
}
