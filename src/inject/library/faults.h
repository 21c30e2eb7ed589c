/* Notices that a kernel has faulted, even if the program ignores it, and logs which kernels may be to blame.
 */
#ifndef INJECT_LIBRARY_FAULTS_H
#define INJECT_LIBRARY_FAULTS_H

#include "cuda/cupti.h"

/* Takes every call that is heard. */
void faults_hear(const struct cupti_call *call);
/* What the kernel did, as in "made an illegal memory access"; or null if the status is no kernel's fault. */
const char *fault_text(int status);

#endif
