/* How far each output may be from the right one. It is arithmetic on what the worker has surveyed. */
#ifndef WORKER_GPU_TOLERANCE_H
#define WORKER_GPU_TOLERANCE_H

#include "core/data_kind.h"
#include "worker/gpu/kernels.h"

/* What a field's finite values are like. */
struct magnitudes {
    uint64_t count;
    double typical; /* the geometric mean of those that are not zero, which outliers barely move */
    double largest;
    bool both_signs;
};

/* What a workload's inputs are like, on one kind of data. */
struct input_facts {
    enum data_kind kind;
    struct magnitudes floats; /* of the longest float input */
    bool floats_are_random;
    double epsilon;               /* of the coarsest of the long float inputs; zero if there is none */
    double longest, next_longest; /* counts of numbers, of any type */
    double indexes;               /* the count of the longest random integer input that has a range */
};

/* What the right values of one field of an output are like. */
struct output_facts {
    enum scalar scalar;
    struct tolerance given;
    struct magnitudes values;
    double typical_change; /* of an inout buffer; otherwise zero */
    double timing_scale;   /* output_scale, on the timing data */
    bool can_be_nudged;    /* calibration.h can measure its noise */
};

struct field_tolerance {
    struct allowance allowance;
    double nudge; /* by what share to move the inputs, to measure its noise; zero if none is allowed for */
    uint64_t most_inexact; /* how many numbers may pass without being the same */
};

/* The size of what the kernel made: that of the values, or of their change if that is smaller. */
double output_scale(const struct output_facts *output);
struct field_tolerance tolerance_of(const struct output_facts *output, const struct input_facts *input);

#endif
