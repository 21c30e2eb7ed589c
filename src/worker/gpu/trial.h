/* Checks one variant on the data in use, at every size, and gives it a first time. */
#ifndef WORKER_GPU_TRIAL_H
#define WORKER_GPU_TRIAL_H

#include "worker/gpu/program.h"
#include "worker/requests.h"

/* There is a dataset for each of the variant's plans. `changed` gets the variables that it leaves changed. */
bool trial_run(struct gpu *gpu, struct dataset *datasets, const struct trial_request *request, struct texts *changed);
/* Checks what the program's last sample left behind. */
bool trial_check_sample(struct gpu *gpu, const struct program *program);

#endif
