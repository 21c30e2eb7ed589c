#include "tune/tuning.h"

#include "base/clock.h"

#include <stdarg.h>
#include <stdio.h>

void tuning_enter(struct tuning *tuning, enum phase phase)
{
    uint64_t now = clock_ns();
    tuning->run->effort.phase_ns[tuning->phase] += now - tuning->phase_started_ns;
    tuning->phase_started_ns = now;
    tuning->phase = phase;
}

double tuning_spent(const struct tuning *tuning)
{
    return (double)(clock_ns() - tuning->search_started_ns) / (double)tuning->session->settings->budget_ns;
}

void tuning_report(struct tuning *tuning)
{
    const struct session *session = tuning->session;
    uint64_t valid = tuning->run->coverage.valid, limit = session->settings->max_evals;
    struct progress progress = {
        .phase = tuning->phase,
        .done = tuning->run->trials.count,
        .total = limit && (!valid || limit < valid) ? limit : valid,
        .elapsed_ns = clock_ns() - tuning->search_started_ns,
        .best_ns = tuning->best_ns,
    };
    progress.fraction = fmin(
        1, fmax(tuning_spent(tuning), progress.total ? (double)progress.done / (double)progress.total : 0));
    session->observer.report(session->observer.context, &progress);
}

void tuning_warn(struct tuning *tuning, const char *format, ...)
{
    char warning[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning, sizeof warning, format, arguments);
    va_end(arguments);
    if (!texts_contain(&tuning->run->warnings, warning))
        texts_add(&tuning->run->warnings, tuning->arena, arena_text(tuning->arena, warning));
}

bool tuning_wait(struct tuning *tuning, struct compilation *order)
{
    while (!compilation_is_ready(order, tuning->session->pool)) {
        tuning_report(tuning);
        if (!pool_wait(tuning->session->pool, tuning->err))
            return false;
    }
    return true;
}
