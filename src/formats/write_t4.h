/* A run in T4, the results format that Kernel Tuner and KTT share. */
#ifndef FORMATS_WRITE_T4_H
#define FORMATS_WRITE_T4_H

#include "core/run.h"

json_t *t4_json(const struct run *run);

#endif
