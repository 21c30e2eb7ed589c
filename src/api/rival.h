/* Times the winner beside work that only the caller can queue, in the caller's context, by the method that
 * times variants. */
#ifndef API_RIVAL_H
#define API_RIVAL_H

#include "api/kernel.h"

struct rival {
    /* These queue work in the call's stream. If one fails, so does the race. */
    bool (*queue)(void *self);
    bool (*restore)(void *self); /* of the arrays that are both read and written */
    void *self;

    /* The race sets these. */
    double time_ns, winner_ns; /* medians */
    bool includes_host;        /* it kept the GPU waiting for the host */
};

/* The winner runs on the call's own arrays. */
bool rival_race(const gputune_kernel *kernel, const struct call *call, struct rival *rival,
                struct error *err);

#endif
