/* A workload's buffers on the GPU, with the copies that restoring and comparing need. */
#ifndef WORKER_GPU_DATASET_H
#define WORKER_GPU_DATASET_H

#include "worker/gpu/gpu.h"

struct resident {
    struct array array;         /* unused for scratch, which all datasets share */
    struct allocation pristine; /* an input as it starts, guard bands and all */
    struct allocation expected; /* an output as it should end */
    uint64_t pristine_checksum, expected_checksum;
    struct tolerance tolerance;
};

struct dataset {
    const struct workload *workload;
    struct resident *residents;
    uint64_t seed;
};

struct layout layout_of(const struct buffer *buffer, uint64_t count);
CUdeviceptr array_plane(const struct array *array, uint64_t plane);
/* What a kernel is given for it. */
CUdeviceptr array_argument(const struct array *array, const struct buffer *buffer);
struct array *dataset_array(struct gpu *gpu, const struct dataset *dataset, size_t index);

uint64_t dataset_bytes(const struct workload *workload);
/* False, with nothing set, if memory has run out. */
bool dataset_allocate(struct gpu *gpu, struct dataset *dataset);
void dataset_free(struct dataset *dataset);
/* Sizes the scratch buffers for this plan. If they do not fit, the result is a skip. */
bool dataset_fit_scratch(struct gpu *gpu, const struct dataset *dataset, const struct plan *plan);

bool array_queue_poison(struct gpu *gpu, const struct array *array, CUdeviceptr address);
bool array_queue_fill(struct gpu *gpu, const struct array *array, struct fill_args args);

/* Puts buffers as a launch must find them. Between timed launches, only those that it would read back. */
enum restoring { RESTORE_ALL, RESTORE_FOR_TIMING };
bool dataset_queue_restore(struct gpu *gpu, const struct dataset *dataset, enum restoring restoring);

/* Writes what only the worker knows, the buffers' addresses, into its own copy of the argument's bytes. */
void dataset_bind_argument(struct gpu *gpu, const struct dataset *dataset, const struct argument *argument);

#endif
