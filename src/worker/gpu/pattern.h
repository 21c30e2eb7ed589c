/* What the fill kernel is given to make each kind of data, and the poison that goes with it. No GPU is
 * needed. */
#ifndef WORKER_GPU_PATTERN_H
#define WORKER_GPU_PATTERN_H

#include "core/data_kind.h"
#include "worker/gpu/kernels.h"

struct view view_of(const struct buffer *buffer, const struct field *field);

/* The reverse of number_rank. */
double float_of_rank(enum scalar scalar, bits64 rank);

/* Every number that it gives is within the field's range. The buffer must be random. */
struct pattern pattern_of(const struct workload *workload, const struct buffer *buffer,
                          const struct field *field, enum data_kind kind, uint64_t seed);
struct pattern pattern_constant(uint64_t bits);

/* Repeated to fill the word. */
uint64_t poison_of(const struct workload *workload, size_t index, enum data_kind kind, uint64_t seed);

#endif
