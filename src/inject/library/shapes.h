/* Logs every launch of the kernels that some job names, with its arguments. */
#ifndef INJECT_LIBRARY_SHAPES_H
#define INJECT_LIBRARY_SHAPES_H

#include "cuda/cupti.h"
#include "inject/library/steps.h"

void shapes_start(void);
bool shapes_are_wanted(void);
void shapes_hear_launch(const struct cupti_call *call);
/* For a launch that has its parameters already. */
void shapes_log(const struct step_launch *launch);

#endif
