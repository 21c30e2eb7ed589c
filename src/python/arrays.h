/* Finds out where an array is and what it holds: by a framework's own quick calls, or else by DLPack or the
 * array interfaces. */
#ifndef PYTHON_ARRAYS_H
#define PYTHON_ARRAYS_H

#include "python/native.h"

#include "api/interface.h"

/* An empty array may have no address to tell its GPU by. */
enum { ON_HOST = -1, ON_ANY_GPU = -2 };

struct array_view {
    uint64_t address;
    struct array_facts facts;
    int device; /* or one of the above */
    bool is_contiguous, is_read_only;
    PyObject *owner; /* keeps a borrowed array's memory alive; null for one of a framework with quick calls */
};

struct framework;

/* That of a PyTorch or CuPy array; otherwise null, with no exception. */
struct framework *framework_of(PyObject *array);
bool frameworks_share_streams(const struct framework *first, const struct framework *second);
/* These raise on failure. */
bool framework_view(struct framework *framework, PyObject *array, struct array_view *view);
bool framework_stream(const struct framework *framework, int device, void **stream);

/* For any other array. Its producer's pending work is put before what `stream` does next. */
bool borrow_view(PyObject *array, void *stream, struct array_view *view);

#endif
