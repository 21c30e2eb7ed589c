/* Logs the arguments of some launches of each kernel and shape, on request: the first few, and then ever
 * fewer. */
#ifndef INJECT_LIBRARY_SAMPLES_H
#define INJECT_LIBRARY_SAMPLES_H

#include "cuda/cupti.h"

void samples_start(void);
void samples_hear_launch(const struct cupti_call *call);

#endif
