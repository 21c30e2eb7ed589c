/* A space's `reference: {python: ...}`. It runs in a Python process of its own, on memory that is shared with
 * the worker. reference_server.py is the other end. */
#ifndef MEASURE_PYTHON_REFERENCE_H
#define MEASURE_PYTHON_REFERENCE_H

#include "worker/worker.h"

/* The workloads must last for as long as it is called. */
struct python_setup {
    const struct context *context;
    const struct workload *workloads;
    size_t count;
    uint64_t timeout_ns; /* of one call */
    struct ticker ticker;
};

struct python_reference;

/* Gives the memory, which it owns. */
struct python_reference *python_reference_new(const struct python_setup *setup, struct shared_memory *memory,
                                              struct error *err);
void python_reference_free(struct python_reference *python);
/* For a struct reference_function. It starts the process if that is not running. */
bool python_reference_call(void *self, size_t size, struct arena *arena, struct result *failure,
                           struct error *err);

#endif
