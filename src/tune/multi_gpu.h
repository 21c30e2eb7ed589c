/*
 * Tunes a space on one GPU or several, at each of its problems. Each GPU has a thread and a worker, and all
 * share the compilers. GPUs of one model share out the variants, and the first of them runs the final round.
 */
#ifndef TUNE_MULTI_GPU_H
#define TUNE_MULTI_GPU_H

#include "tune/session.h"

enum { FLEET_LIMIT = 64 };

/* Neither a spec nor a store may be used by two threads, so each GPU brings its own. */
struct berth {
    int device;
    struct spec *spec;
    struct store *store;
    struct arena arena; /* its runs live here, and borrow from its spec */
};

/* Each is called by one thread at a time, and `finished` by the caller's. */
struct fleet_observer {
    struct observer progress;
    bool (*finished)(void *context, const struct run *run);
    void *context;
};

bool fleet_tune(struct berth *berths, size_t count, const struct tune_settings *settings,
                struct fleet_observer observer, struct error *err);

#endif
