/* Measures each route from a space's source to a first result. */
#ifndef JIT_ROUTES_H
#define JIT_ROUTES_H

#include "jit/jit.h"
#include "measure/session.h"
#include "store/store.h"

struct route_settings {
    struct session_settings session;
    uint64_t seed;
    uint64_t samples; /* of each load */
    bool baseline;    /* measure the baseline even if a winner is stored */
};

/* At the spec's first problem. The report lives in the arena. */
bool routes_measure(const struct context *context, const struct spec *spec, struct store *store,
                    const struct route_settings *settings, struct arena *arena, struct route_report *report,
                    struct error *err);

#endif
