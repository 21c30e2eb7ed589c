/* Times several programs in turn, and the ceilings that they are compared with. */
#ifndef WORKER_GPU_RACE_H
#define WORKER_GPU_RACE_H

#include "worker/gpu/dataset.h"
#include "worker/requests.h"

/* `nvml_device` may be null. It leaves the reply's disturbance alone. */
bool race_run(struct gpu *gpu, struct dataset *dataset, void *nvml_device, const struct race_request *request,
              struct race_reply *reply);

#endif
