/* Delays or skips launches on request, which shows what in a program's output depends on time, or on a
 * kernel. */
#ifndef INJECT_LIBRARY_TAMPERING_H
#define INJECT_LIBRARY_TAMPERING_H

#include "cuda/cupti.h"

void tampering_start(void);
void tampering_hear_launch(const struct cupti_call *call);

#endif
