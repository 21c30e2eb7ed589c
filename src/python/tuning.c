#include "python/tuning.h"

#include "api/live_tuning.h"
#include "api/rival.h"

/* An exception stays set in the thread's state while the tuning stops, and is raised afterwards. */
struct callbacks {
    const struct interface *interface;
    PyThreadState *thread;
    PyObject *progress, *reference;
};

/* Checking for signals here is what lets Ctrl-C stop a tuning. */
static int report_progress(void *user, double fraction, const char *text)
{
    struct callbacks *callbacks = user;
    PyEval_RestoreThread(callbacks->thread);
    PyObject *returned = PyErr_Occurred() || PyErr_CheckSignals()
                             ? NULL
                             : PyObject_CallFunction(callbacks->progress, "dN", fraction, native_text(text));
    const bool has_raised = !returned;
    Py_XDECREF(returned);
    callbacks->thread = PyEval_SaveThread();
    return has_raised;
}

static PyObject *addresses_by_name(const struct interface *interface, void *const *arguments)
{
    PyObject *addresses = PyDict_New();
    for (size_t i = 0; addresses && i < interface->spec->argument_count; i++) {
        if (interface->slots[i].passing != PASS_ARRAY)
            continue;
        PyObject *address = PyLong_FromUnsignedLongLong(*(const uint64_t *)arguments[i]);
        if (!address || PyDict_SetItemString(addresses, interface->slots[i].spec->name, address) != 0)
            Py_CLEAR(addresses);
        Py_XDECREF(address);
    }
    return addresses;
}

static int run_reference(void *user, void *const *arguments, gputune_error *error)
{
    struct callbacks *callbacks = user;
    const char *reason = NULL;
    int status = GPUTUNE_INTERRUPTED;
    PyEval_RestoreThread(callbacks->thread);
    PyObject *returned = PyErr_Occurred()
                             ? NULL
                             : PyObject_CallFunction(callbacks->reference, "(N)",
                                                     addresses_by_name(callbacks->interface, arguments));
    if (returned && PyArg_Parse(returned, "z", &reason))
        status = reason ? GPUTUNE_BAD_INPUT : GPUTUNE_OK;
    if (reason)
        text_copy(error->message, sizeof error->message, reason);
    Py_XDECREF(returned);
    callbacks->thread = PyEval_SaveThread();
    return status;
}

PyObject *python_tune(gputune_kernel *kernel, const struct call *call, bool only_if_needed,
                      PyObject *progress, PyObject *reference)
{
    struct callbacks callbacks = {&kernel->interface, NULL, progress, reference};
    const struct live_request request = {call, only_if_needed, report_progress,
                                         reference == Py_None ? NULL : run_reference, &callbacks};
    gputune_result *result = NULL;
    struct error err = {0};
    callbacks.thread = PyEval_SaveThread();
    const bool ok = live_tune(kernel, &request, &result, &err);
    PyEval_RestoreThread(callbacks.thread);
    PyObject *texts = NULL;
    if (!PyErr_Occurred())
        texts = result ? Py_BuildValue("NN", native_text(result->json), native_text(result->summary))
                       : Py_BuildValue("");
    gputune_result_free(result);
    return ok || !texts ? texts : native_raise(&err, texts);
}

struct timed_function {
    PyThreadState *thread;
    PyObject *function, *restore;
};

static bool call_with_gil(struct timed_function *timed, PyObject *callable)
{
    PyEval_RestoreThread(timed->thread);
    PyObject *returned = PyErr_CheckSignals() ? NULL : PyObject_CallNoArgs(callable);
    const bool ok = returned != NULL;
    Py_XDECREF(returned);
    timed->thread = PyEval_SaveThread();
    return ok;
}

static bool call_timed(void *self)
{
    return call_with_gil(self, ((struct timed_function *)self)->function);
}

static bool call_restore(void *self)
{
    return call_with_gil(self, ((struct timed_function *)self)->restore);
}

PyObject *python_compare(const gputune_kernel *kernel, const struct call *call, PyObject *function,
                         PyObject *restore)
{
    struct timed_function timed = {PyEval_SaveThread(), function, restore};
    struct rival rival = {call_timed, call_restore, .self = &timed};
    struct error err = {0};
    const bool ok = rival_race(kernel, call, &rival, &err);
    PyEval_RestoreThread(timed.thread);
    if (PyErr_Occurred())
        return NULL;
    return ok ? Py_BuildValue("ddN", rival.winner_ns / 1e3, rival.time_ns / 1e3,
                              PyBool_FromLong(rival.includes_host))
              : native_raise(&err, NULL);
}
