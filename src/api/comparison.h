/* Times work that only the caller can queue, in the caller's context, by the method that times variants. */
#ifndef API_COMPARISON_H
#define API_COMPARISON_H

#include "api/kernel.h"

struct compared_work {
    bool (*queue)(void *self); /* in the call's stream; if it fails, so does the comparison */
    void *self;
    double time_ns; /* the median */
};

/* Samples them in turn. `includes_host` is set if some work kept the GPU waiting for the host. */
bool comparison_race(const gputune_kernel *kernel, const struct call *call, struct compared_work *work,
                     size_t count, bool *includes_host, struct error *err);

#endif
