/* Runs a user's program with the injected library, and reads back its records. */
#ifndef INJECT_INJECTION_H
#define INJECT_INJECTION_H

#include "base/context.h"
#include "base/text.h"

struct log_reader {
    void (*take)(void *context, const char *key, const char *value); /* both last only for the call */
    void (*end_process)(void *context);
    void *context;
};

struct injection {
    const struct context *context;
    const struct texts *command; /* its arguments and streams pass through */
    const char *cupti;
    struct texts environment;
    bool times_nvrtc;
    bool cold; /* the program gets an empty JIT cache of its own */

    int exit_status;
    uint64_t wall_ns;
};

bool injection_run(struct injection *injection, struct log_reader reader, struct arena *arena,
                   struct error *err);

#endif
