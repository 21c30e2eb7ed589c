/* From Python's arguments to the library's call. */
#ifndef PYTHON_CALLS_H
#define PYTHON_CALLS_H

#include "python/arrays.h"

#include "api/kernel.h"

/* Large, and left uncleared, so that a launch touches only what it uses. */
struct python_call {
    struct call call;
    const gputune_kernel *kernel;
    bool has_borrowed_array; /* its library will not wait for the launch, so the launch must wait itself */
    PyObject *kept;          /* a list of what the call borrows from; may be null */
    PyObject *objects[ARGUMENT_LIMIT]; /* by slot, as they were given; borrowed */
    struct value problem[NAME_LIMIT];
    void *arguments[ARGUMENT_LIMIT];
    struct array_facts arrays[ARGUMENT_LIMIT]; /* a value has a count of one if it is a lone number */
    uint64_t bits[ARGUMENT_LIMIT]; /* what `arguments` points to, for all but structs and vectors */
};

/* `keywords` may be null. Raises on failure. Release it either way. */
bool python_call_read(struct python_call *call, const gputune_kernel *kernel, PyObject *positional,
                      PyObject *keywords);
void python_call_release(struct python_call *call);

#endif
