/* Runs a space's baseline once, checked and timed. */
#ifndef MEASURE_BASELINE_H
#define MEASURE_BASELINE_H

#include "core/result.h"
#include "space/spec.h"

struct rehearsal_settings {
    int device;
    uint64_t timeout_ns, compile_timeout_ns;
};

/* The result's reason lives in the arena. */
bool rehearse(const struct spec *spec, struct rehearsal_settings settings, struct arena *arena,
              struct result *result, struct error *err);

#endif
