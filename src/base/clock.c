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

/* A second signal ends the process at once, unless it follows so fast that one sender made both, as
 * timeout(1) does. */
static void note_signal(int number)
{
    static _Atomic uint64_t first_ns;
    if (!received_signal)
        first_ns = clock_ns();
    received_signal = number;
    if (clock_ns() - first_ns > SECOND_NS / 20) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

void interrupt_watch(void)
{
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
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

void interrupt_forget(void)
{
    received_signal = 0;
}
