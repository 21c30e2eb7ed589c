/* Measures a GPU's ceilings. */
#ifndef MEASURE_PROBE_H
#define MEASURE_PROBE_H

#include "base/context.h"
#include "core/probe.h"

bool probe_measure(const struct context *context, int device, struct probe *probe, struct error *err);

#endif
