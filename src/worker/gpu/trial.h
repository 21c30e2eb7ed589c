/* Checks one variant on the data in use, at every size, and gives it a first time. */
#ifndef WORKER_GPU_TRIAL_H
#define WORKER_GPU_TRIAL_H

#include "worker/gpu/program.h"
#include "worker/requests.h"

/* There is a dataset for each of the variant's plans. `changed` gets the variables that it leaves changed. */
bool trial_run(struct gpu *gpu, struct dataset *datasets, const struct trial_request *request,
               struct texts *changed);
/* Takes one sample of the program's time, and checks what that launch wrote. */
bool trial_checked_sample(struct gpu *gpu, const struct program *program, double *time_ns);

#endif
