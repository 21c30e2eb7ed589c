/* Probes a GPU in a process of its own. */
#ifndef MEASURE_PROBE_H
#define MEASURE_PROBE_H

#include "base/error.h"
#include "core/probe.h"
#include "core/target.h"

bool ceilings_measure(int device, struct probe *probe, struct error *err);

#endif
