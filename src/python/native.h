/* What the files of the extension module share. It uses only Python 3.9's stable ABI. */
#ifndef PYTHON_NATIVE_H
#define PYTHON_NATIVE_H

#define Py_LIMITED_API 0x03090000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "core/type.h"

/* Raises the package's exception for this kind of error. It steals `result`, which may be null. Returns null.
 */
PyObject *native_raise(const struct error *err, PyObject *result);
/* Raises gputune.InputError. Returns false. */
bool native_refuse(const char *format, ...) PRINTF_LIKE(1);
/* The same for the argument that the present exception came from, which becomes its cause. */
bool native_blame(const char *argument);
/* Calls a function of gputune._arrays, with arguments as for Py_BuildValue. */
PyObject *native_call_helper(const char *function, const char *format, ...);
/* From a str such as "float32", which it steals, and which may be null after an exception. */
bool type_of_name(PyObject *name, struct type *type);
/* A str of any bytes. */
PyObject *native_text(const char *text);

#endif
