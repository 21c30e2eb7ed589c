/* Makes a dataset ready for variants: its inputs, its expected outputs, and its tolerances. */
#ifndef WORKER_GPU_PREPARE_H
#define WORKER_GPU_PREPARE_H

#include "worker/gpu/dataset.h"

/* A failing reference sets the result. A check that would catch little adds to `warnings`. */
bool dataset_prepare(struct gpu *gpu, struct dataset *dataset, struct texts *warnings);

#endif
