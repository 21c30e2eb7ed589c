#include "cli/signals.h"

#include "base/clock.h"

#include <signal.h>

/* timeout(1) sends its signal twice, and that is one request. */
static const uint64_t SAME_REQUEST_NS = 50 * MILLISECOND_NS;

static struct context *watched;

static void note_signal(int number)
{
    static _Atomic uint64_t first_ns;
    if (!watched->cancellation)
        first_ns = clock_ns();
    context_cancel(watched, number);
    if (clock_ns() - first_ns > SAME_REQUEST_NS) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

void signals_watch(struct context *context)
{
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    struct sigaction hangup;
    watched = context;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* nohup stays in force */
        sigaction(SIGHUP, &action, NULL);
}
