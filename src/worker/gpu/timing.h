/* Times a program, or one of gputune's own kernels or copies, on the GPU's clock. */
#ifndef WORKER_GPU_TIMING_H
#define WORKER_GPU_TIMING_H

#include "worker/gpu/launch.h"

enum { COPY_BYTES_LIMIT = 1 << 30 };

enum subject_kind {
    SUBJECT_PROGRAM,
    SUBJECT_COPY,
    SUBJECT_REREAD,
    SUBJECT_ARITHMETIC,
    SUBJECT_FUNCTION,
    SUBJECT_CALL
};

struct subject {
    enum subject_kind kind;
    const struct program *program;
    bool is_checked;             /* the program's outputs are poisoned first */
    uint64_t bytes;              /* to copy or reread, within what timing_reserve_copy gave */
    unsigned passes;             /* of rereading */
    struct arithmetic_args work; /* with no rounds, an empty kernel */
    bool (*call)(void *self);    /* queues a library caller's own work */
    bool (*restore)(void *self); /* and what puts its data back */
    void *self;
    CUfunction function; /* another of gputune's kernels, and what queues it */
    bool (*queue)(struct gpu *gpu, const struct subject *subject);
    CUgraphExec graph; /* of many launches, which takes the place of one; may be null */
};

/* Bytes that timing itself needs. */
uint64_t timing_bytes(const struct gpu *gpu);
/* False, with nothing set, if memory has run out. */
bool timing_reserve(struct gpu *gpu);
/* If the GPU has been idle, works it until its clock has settled. If it has been strained, lets it rest
 * first. */
bool timing_warm_up(struct gpu *gpu);
/* Reserves both ends of a copy, and gives its size; or zero if memory does not allow. */
uint64_t timing_reserve_copy(struct gpu *gpu, uint64_t bytes);
/* Leaves the L2 cache empty of the subject's data, or as the subject's own last launch would. */
bool timing_queue_conditions(struct gpu *gpu, const struct subject *subject);
bool timing_queue_work(struct gpu *gpu, const struct subject *subject);
bool timing_sample(struct gpu *gpu, const struct subject *subject, double *time_ns);
/* Whether another context, of graphics too, is taking turns on the GPU. */
bool timing_detect_slicing(struct gpu *gpu, bool *is_sliced);
double arithmetic_flops(const struct gpu *gpu, struct arithmetic_args work);

#endif
