/* Measures a variant and the baseline against the GPU's ceilings, and finds what holds each back. */
#ifndef EXPLAIN_EXPLAIN_H
#define EXPLAIN_EXPLAIN_H

#include "explain/explanation.h"
#include "measure/session.h"
#include "store/store.h"

struct explain_settings {
    struct session_settings session;
    uint64_t seed;
    bool baseline; /* explain it alone, even if a winner is stored */
};

/* Parameters that --set has fixed choose the variant. The explanation lives in the arena, and borrows from
 * the spec. The store may be null. */
bool explain_measure(const struct context *context, const struct spec *spec, struct store *store,
                     const struct explain_settings *settings, struct arena *arena,
                     struct explanation *explanation, struct error *err);

#endif
