/* Runs a space's baseline once, checked and timed. */
#ifndef MEASURE_BASELINE_H
#define MEASURE_BASELINE_H

#include "measure/session.h"

/* That the baseline fails is a result, and no error. Its reason and the warnings live in the arena. */
bool baseline_measure(const struct context *context, const struct session_settings *settings,
                      const struct spec *spec, struct arena *arena, struct result *result,
                      struct texts *warnings, struct error *err);

#endif
