/* What a finalist's windows of steady load add up to. */
#ifndef TUNE_WINDOWS_H
#define TUNE_WINDOWS_H

#include "core/trial.h"
#include "worker/requests.h"

struct windows {
    struct window *items;
    size_t count;
};

/* Sets the trial's final cost, and its time, power and clock. There must be a window. */
void windows_summarise(struct windows windows, enum objective objective, struct trial *trial,
                       struct arena *arena);
/* Takes back all that the final round gave it. */
void trial_forget_final(struct trial *trial);

#endif
