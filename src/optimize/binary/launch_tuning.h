/* Tunes one captured launch, as an ordinary space whose parameters are the rewrites. */
#ifndef OPTIMIZE_BINARY_LAUNCH_TUNING_H
#define OPTIMIZE_BINARY_LAUNCH_TUNING_H

#include "inject/replacement.h"
#include "optimize/binary/arguments.h"
#include "tune/tuning.h"

struct launch_request {
    const struct context *context;
    const struct target *target;
    const char *cupti;
    struct tune_settings settings;
    const struct texts *sets; /* as --set gives them */
    bool allows_rounding;
    uint64_t byte_limit;
    struct observer observer;
    const struct job *job;
    struct usual_launch usual;
    const struct value *like; /* the winner at another shape, whose rewrites alone are then tried; or null */
};

struct tuned_launch {
    /* The winner. If that needs its pointers in different allocations, the best variant that does not may
     * follow. */
    struct replacements replacements;
    const struct value *values; /* the winner's, as are the next two */
    struct texts changes, advice;
    size_t variant_count;
};

/* Fails, with the reason, if it finds nothing faster. */
bool launch_tune(const struct launch_request *request, struct arena *arena, struct tuned_launch *tuned,
                 struct error *err);

#endif
