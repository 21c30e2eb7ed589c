/* Variants are tuned as NVRTC builds them, and most programs are built with nvcc, whose code may differ. */
#ifndef TUNE_NVCC_CHECK_H
#define TUNE_NVCC_CHECK_H

#include "core/run.h"
#include "measure/reference.h"

/* Builds the winner and the baseline with nvcc, checks them, and races them. It warns if the winner fails or
 * loses its gain. Call it after the final round. */
bool nvcc_check(const struct context *context, struct reference *reference, struct run *run,
                struct error *err);

#endif
