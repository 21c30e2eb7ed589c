/* Tuning and comparing, with the GIL released, and with calls back into Python. */
#ifndef PYTHON_TUNING_H
#define PYTHON_TUNING_H

#include "python/calls.h"

/* Gives (json, summary), or None if no tuning was needed. `progress` takes a fraction and a text. `reference`
 * may be None; it takes the addresses of the copies by name, and gives None, or the reason why it failed. */
PyObject *python_tune(gputune_kernel *kernel, const struct call *call, bool only_if_needed,
                      PyObject *progress, PyObject *reference);
/* Gives the times of the call's winner and of the function in microseconds, and whether those include waiting
 * for the host. */
PyObject *python_compare(const gputune_kernel *kernel, const struct call *call, PyObject *function,
                         PyObject *restore);

#endif
