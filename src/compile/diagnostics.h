/* Turns a compiler's log into one reason, and where it can, advice. */
#ifndef COMPILE_DIAGNOSTICS_H
#define COMPILE_DIAGNOSTICS_H

#include "compile/backend.h"

/* Sets the unbuilt image's reason, hint and source_at_fault. */
void explain_failure(struct compiling *compiling);
/* The static shared memory that ptxas reports, if that is over the limit; otherwise zero. */
unsigned long log_excess_shared_bytes(const char *log);

#endif
