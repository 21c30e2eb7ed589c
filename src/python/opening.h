/* From the keywords of _native.Launcher to an open kernel. _native.pyi lists them. */
#ifndef PYTHON_OPENING_H
#define PYTHON_OPENING_H

#include "python/native.h"

#include "api/kernel.h"

/* Raises on failure. */
gputune_kernel *python_open(PyObject *positional, PyObject *keywords);

#endif
