/*
 * Tunes a space on one GPU or several, at each of its problems. Each GPU has a thread and a session, and all
 * share the compilers. GPUs of one model share out the variants, and the first of them, their leader, runs
 * the final round.
 */
#ifndef TUNE_MULTI_GPU_H
#define TUNE_MULTI_GPU_H

#include "tune/tuning.h"

enum { GPU_LIMIT = 64 };

/* Neither a spec nor a store may be used by two threads, so each GPU brings its own. */
struct gpu_slot {
    int device;
    struct spec *spec;
    struct store *store;
    struct arena arena; /* its runs live here, and borrow from its spec */
};

/* Each is called by one thread at a time, and `finished` by the caller's. A task may finish twice, and the
 * second run then replaces the first. */
struct tune_observer {
    struct observer progress;
    bool (*finished)(void *listener, const struct run *run, struct error *err);
    void *listener;
};

/* The slots name the devices, and the one in the settings is ignored. */
bool tune_on_gpus(const struct context *context, struct gpu_slot *slots, size_t count,
                  const struct tune_settings *settings, struct tune_observer observer, struct error *err);

#endif
