/*
 * Captures launches inside CUDA graphs. The graph is run in parts, each with all other nodes switched off:
 * the nodes before a wanted kernel, then that kernel. The program's own launch runs what is left. So every
 * node still runs once, in order.
 */
#ifndef INJECT_LIBRARY_GRAPH_LAUNCHES_H
#define INJECT_LIBRARY_GRAPH_LAUNCHES_H

#include "cuda/cupti.h"

void graph_launches_hear(const struct cupti_call *call);

#endif
