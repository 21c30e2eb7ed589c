/* Captures launches inside CUDA graphs. Each wanted kernel gets gates when its graph is instantiated. */
#ifndef INJECT_LIBRARY_GRAPHS_H
#define INJECT_LIBRARY_GRAPHS_H

#include "cuda/cupti.h"

/* An update counts as one too, as the new graph must have the same nodes as the first. */
void graphs_hear_instantiation(const struct cupti_call *call);
void graphs_hear_new_parameters(const struct cupti_call *call);
void graphs_hear_enabling(const struct cupti_call *call);
void graphs_hear_launch(const struct cupti_call *call);

#endif
