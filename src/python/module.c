/* The module gputune._native. Its Launcher is the base of gputune.Kernel, so a call comes straight here. */
#include "python/opening.h"
#include "python/tuning.h"

#include "api/current.h"
#include "api/sharing.h"
#include "base/version.h"

#include <structmember.h>

struct launcher_object {
    PyObject base;
    gputune_kernel *kernel;
    char autotune;
};

static int initialise(PyObject *object, PyObject *positional, PyObject *keywords)
{
    struct launcher_object *self = (struct launcher_object *)object;
    if (self->kernel)
        return native_refuse("this Kernel is initialised already") - 1;
    self->kernel = python_open(positional, keywords);
    return self->kernel ? 0 : -1;
}

static void deallocate(PyObject *object)
{
    PyTypeObject *type = Py_TYPE(object);
    kernel_close(((struct launcher_object *)object)->kernel);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(object);
    Py_DECREF(type);
}

static bool refuse_host_arrays(const struct interface *interface)
{
    const struct slot *slot = interface->slots;
    while (slot->passing != PASS_ARRAY)
        slot++;
    return native_refuse("%s is on the host, where only tune() can use it; a launch needs arrays on the GPU",
                         slot->spec->name);
}

/* The GIL is released, since the driver makes a launch wait when its queue is full. */
static bool launch(const struct python_call *call, bool *needs_tuning)
{
    struct error err;
    if (call->call.is_on_host)
        return refuse_host_arrays(&call->kernel->interface);
    PyThreadState *thread = PyEval_SaveThread();
    const bool ok =
        launcher_launch(call->kernel->launcher, &call->call, needs_tuning, &err) &&
        (!call->has_borrowed_array || current_wait_for(call->call.device, call->call.stream, &err));
    PyEval_RestoreThread(thread);
    return ok || native_raise(&err, NULL);
}

static bool tune_first(PyObject *self, PyObject *positional, PyObject *keywords)
{
    PyObject *returned =
        PyObject_CallMethod(self, "_tune_new_key", "OO", positional, keywords ? keywords : Py_None);
    Py_XDECREF(returned);
    return returned != NULL;
}

static PyObject *call_kernel(PyObject *object, PyObject *positional, PyObject *keywords)
{
    const struct launcher_object *self = (struct launcher_object *)object;
    struct python_call call;
    bool needs_tuning = false;
    bool ok = python_call_read(&call, self->kernel, positional, keywords) &&
              launch(&call, self->autotune ? &needs_tuning : NULL);
    if (ok && needs_tuning)
        ok = tune_first(object, positional, keywords) && launch(&call, NULL);
    python_call_release(&call);
    return ok ? Py_BuildValue("") : NULL;
}

static PyObject *tune(PyObject *object, PyObject *given)
{
    gputune_kernel *kernel = ((struct launcher_object *)object)->kernel;
    PyObject *positional = NULL, *keywords = NULL, *progress = NULL, *reference = NULL, *returned = NULL;
    int only_if_needed = 0;
    struct python_call call;
    if (!PyArg_ParseTuple(given, "O!O!pOO", &PyTuple_Type, &positional, &PyDict_Type, &keywords,
                          &only_if_needed, &progress, &reference))
        return NULL;
    if (python_call_read(&call, kernel, positional, keywords))
        returned = python_tune(kernel, &call.call, only_if_needed, progress, reference);
    python_call_release(&call);
    return returned;
}

static PyObject *compare(PyObject *object, PyObject *given)
{
    const gputune_kernel *kernel = ((struct launcher_object *)object)->kernel;
    PyObject *positional = NULL, *keywords = NULL, *function = NULL, *restore = NULL, *returned = NULL;
    struct python_call call;
    if (!PyArg_ParseTuple(given, "O!O!OO", &PyTuple_Type, &positional, &PyDict_Type, &keywords, &function,
                          &restore))
        return NULL;
    if (python_call_read(&call, kernel, positional, keywords))
        returned = python_compare(kernel, &call.call, function, restore);
    python_call_release(&call);
    return returned;
}

/* A float is given as the kernel gets it, rounded to its type. */
static PyObject *describe_argument(const struct python_call *call, size_t index)
{
    const struct slot *slot = &call->kernel->interface.slots[index];
    const char *role =
        slot->passing == PASS_ARRAY ? role_name(call->kernel->spec->buffers[slot->spec->buffer].role) : NULL;
    const struct array_facts *facts = &call->arrays[index];
    if (slot->passing == PASS_VALUE && call->arguments[index] && facts->count &&
        scalar_is_float(facts->scalar))
        return Py_BuildValue("szd", slot->spec->name, role, float_decode(facts->scalar, call->bits[index]));
    if (call->objects[index])
        return Py_BuildValue("szO", slot->spec->name, role, call->objects[index]);
    if (slot->passing == PASS_SIZE)
        return Py_BuildValue("szL", slot->spec->name, role, (long long)call->problem[slot->entry].integer);
    return Py_BuildValue("");
}

static PyObject *describe_call(const struct python_call *call)
{
    const struct spec *spec = call->kernel->spec;
    struct arena arena = {0};
    PyObject *arguments = PyList_New((Py_ssize_t)spec->argument_count);
    for (size_t i = 0; arguments && i < spec->argument_count; i++) {
        PyObject *argument = describe_argument(call, i);
        if (!argument || PyList_SetItem(arguments, (Py_ssize_t)i, argument) != 0)
            Py_CLEAR(arguments);
    }
    json_t *problem = values_to_json(&spec->scope.problem, call->problem);
    PyObject *described =
        Py_BuildValue("NNsNN", native_text(spec->name), arguments, json_format(problem, &arena),
                      PyBool_FromLong(call->call.is_on_host), PyBool_FromLong(call->has_borrowed_array));
    json_decref(problem);
    arena_free(&arena);
    return described;
}

static PyObject *describe(PyObject *object, PyObject *given)
{
    PyObject *positional = NULL, *keywords = NULL, *returned = NULL;
    struct python_call call;
    if (!PyArg_ParseTuple(given, "O!O!", &PyTuple_Type, &positional, &PyDict_Type, &keywords))
        return NULL;
    if (python_call_read(&call, ((struct launcher_object *)object)->kernel, positional, keywords))
        returned = describe_call(&call);
    python_call_release(&call);
    return returned;
}

/* Only a reference function's glue calls this, so the right context is current. */
static PyObject *transfer(PyObject *module, PyObject *given)
{
    PyObject *array = NULL;
    unsigned long long address = 0;
    int is_into_array = 0, is_on_host = 0;
    struct array_view view = {0};
    struct error err = {0};
    (void)module;
    if (!PyArg_ParseTuple(given, "OKpp", &array, &address, &is_into_array, &is_on_host))
        return NULL;
    struct framework *framework = framework_of(array);
    bool ok = (framework ? framework_view(framework, array, &view) : borrow_view(array, NULL, &view)) &&
              (view.is_contiguous || native_refuse("a copy for the reference is not contiguous"));
    if (ok) {
        PyThreadState *thread = PyEval_SaveThread();
        ok = sharing_copy(is_into_array ? view.address : address, is_into_array ? address : view.address,
                          view.facts.count * scalar_bytes(view.facts.scalar), is_on_host, &err);
        PyEval_RestoreThread(thread);
    }
    Py_XDECREF(view.owner);
    if (err.kind)
        return native_raise(&err, NULL);
    return ok ? Py_BuildValue("") : NULL;
}

static PyMethodDef launcher_methods[] = {
    {"_tune", tune, METH_VARARGS, NULL},
    {"_compare", compare, METH_VARARGS, NULL},
    {"_describe", describe, METH_VARARGS, NULL},
    {0},
};

static PyMemberDef launcher_members[] = {
    {"autotune", T_BOOL, offsetof(struct launcher_object, autotune), 0,
     "Whether a call with a new key tunes first."},
    {0},
};

static PyType_Slot launcher_slots[] = {
    {Py_tp_new, PyType_GenericNew},
    {Py_tp_init, initialise},
    {Py_tp_dealloc, deallocate},
    {Py_tp_call, call_kernel},
    {Py_tp_methods, launcher_methods},
    {Py_tp_members, launcher_members},
    {0},
};

static PyType_Spec launcher_spec = {"gputune._native.Launcher", sizeof(struct launcher_object), 0,
                                    Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, launcher_slots};

static PyMethodDef functions[] = {{"transfer", transfer, METH_VARARGS, NULL}, {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "gputune._native", .m_size = -1,
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    PyObject *module = PyModule_Create(&definition);
    PyObject *type = module ? PyType_FromSpec(&launcher_spec) : NULL;
    if (type && PyModule_AddObject(module, "Launcher", type) == 0 &&
        PyModule_AddStringConstant(module, "VERSION", VERSION) == 0)
        return module;
    Py_XDECREF(module);
    return NULL;
}
