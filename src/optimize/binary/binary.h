/* Speeds up a program that is built already: it captures the kernels that matter, rewrites each, and proves
 * the result on whole runs. */
#ifndef OPTIMIZE_BINARY_BINARY_H
#define OPTIMIZE_BINARY_BINARY_H

#include "optimize/binary/rewritten_program.h"
#include "tune/tuning.h"

struct binary_request {
    const struct context *context;
    const struct texts *command;
    const char *check; /* may be null */
    struct tune_settings
        settings; /* the budget is for all kernels, and the session's timeout for a whole run */
    const struct texts *sets;
    bool allows_rounding, hides_other_gpus;
    uint64_t byte_limit; /* of each capture */
    struct observer observer;
    void (*announce)(void *listener, const char *text); /* gets the observer's listener */
};

/* That nothing gains is no error. */
bool binary_optimize(const struct binary_request *request, struct arena *arena,
                     struct rewritten_program *program, struct error *err);

#endif
