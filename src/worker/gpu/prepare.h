/* Makes a dataset ready for variants: its inputs, its expected outputs, and its tolerances. */
#ifndef WORKER_GPU_PREPARE_H
#define WORKER_GPU_PREPARE_H

#include "worker/gpu/dataset.h"

/* A failing reference sets the result. Doubts about how much the check can catch are added to `warnings`. */
bool dataset_prepare(struct gpu *gpu, struct dataset *dataset, struct texts *warnings);

#endif
