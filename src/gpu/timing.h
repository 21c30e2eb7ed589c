/* One sample: restore, flush, gate, event, work, event, release. */
#ifndef GPU_TIMING_H
#define GPU_TIMING_H

#include "gpu/launch.h"

enum subject_kind { SUBJECT_PROGRAM, SUBJECT_COPY, SUBJECT_ARITHMETIC };

struct subject {
    enum subject_kind kind;
    const struct program *program;
    uint64_t bytes;             /* of a copy, for which the caller has reserved memory */
    struct arithmetic_job work; /* with no rounds, an empty kernel */
};

/* Bytes that timing itself needs. */
uint64_t timing_bytes(const struct gpu *gpu);
/* False, with nothing set, if memory has run out. */
bool timing_reserve(struct gpu *gpu);
/* If the GPU has been idle, works it until its clock has settled. */
bool timing_warm_up(struct gpu *gpu);
bool timing_sample(struct gpu *gpu, const struct subject *subject, double *time_ns);
double arithmetic_flops(const struct gpu *gpu, struct arithmetic_job work);

#endif
