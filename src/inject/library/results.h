/* Records what the program gets back from CUDA: the data that it copies to the host, and the calls that fail.
 */
#ifndef INJECT_LIBRARY_RESULTS_H
#define INJECT_LIBRARY_RESULTS_H

#include "cuda/cupti.h"

void results_start(void);
/* Of any call to the driver or the runtime. */
void results_hear_status(const struct cupti_call *call);
void results_hear_copy(const struct cupti_call *call);
void results_hear_copy_2d(const struct cupti_call *call);
void results_hear_copy_3d(const struct cupti_call *call);
void results_hear_allocation(const struct cupti_call *call);

#endif
