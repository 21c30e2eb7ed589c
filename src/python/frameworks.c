/* gputune._arrays says, once for each type of array, which attributes and functions to use. */
#include "python/arrays.h"

enum { FRAMEWORK_LIMIT = 64, DTYPE_LIMIT = 32 };

/* A chain of attributes, whose last may be a method to call. */
struct accessor {
    PyObject *names[2];
    int is_method;
};

struct framework {
    PyObject *type;
    bool has_quick_calls;
    struct accessor address, count, device, is_contiguous, dtype;
    PyObject *current_stream;   /* takes a device's number */
    PyObject *stream_attribute; /* of what that gives; None if it gives the handle itself */
    struct known_dtype {
        PyObject *dtype;
        struct type type;
    } dtypes[DTYPE_LIMIT];
    size_t dtype_count;
};

/* The GIL guards these. They keep their objects for good, so an address always means the same one. */
static struct framework frameworks[FRAMEWORK_LIMIT];
static size_t framework_count;

static int read_accessor(PyObject *described, void *destination)
{
    struct accessor *accessor = destination;
    return PyArg_ParseTuple(described, "pU|U", &accessor->is_method, &accessor->names[0],
                            &accessor->names[1]);
}

static struct framework *learn(PyObject *type)
{
    struct framework learned = {.type = type};
    PyObject *described =
        framework_count < FRAMEWORK_LIMIT ? native_call_helper("quick_calls", "(O)", type) : NULL;
    learned.has_quick_calls =
        described && described != Py_None &&
        PyArg_ParseTuple(described, "O&O&O&O&O&OO", read_accessor, &learned.address, read_accessor,
                         &learned.count, read_accessor, &learned.device, read_accessor,
                         &learned.is_contiguous, read_accessor, &learned.dtype, &learned.current_stream,
                         &learned.stream_attribute);
    PyErr_Clear();
    if (!described || framework_count == FRAMEWORK_LIMIT)
        return NULL;
    Py_INCREF(type);
    frameworks[framework_count] = learned;
    return &frameworks[framework_count++];
}

struct framework *framework_of(PyObject *array)
{
    PyObject *type = (PyObject *)Py_TYPE(array);
    struct framework *framework = frameworks;
    while (framework < frameworks + framework_count && framework->type != type)
        framework++;
    if (framework == frameworks + framework_count)
        framework = learn(type);
    return framework && framework->has_quick_calls ? framework : NULL;
}

bool frameworks_share_streams(const struct framework *first, const struct framework *second)
{
    return first->current_stream == second->current_stream;
}

static PyObject *access_object(PyObject *array, const struct accessor *accessor)
{
    if (accessor->is_method)
        return PyObject_CallMethodObjArgs(array, accessor->names[0], NULL);
    PyObject *first = PyObject_GetAttr(array, accessor->names[0]);
    if (!first || !accessor->names[1])
        return first;
    PyObject *second = PyObject_GetAttr(first, accessor->names[1]);
    Py_DECREF(first);
    return second;
}

/* It steals the object, which may be null after an exception. */
static bool take_integer(PyObject *object, long long *integer)
{
    if (!object)
        return false;
    *integer = PyLong_AsLongLong(object);
    Py_DECREF(object);
    return *integer != -1 || !PyErr_Occurred();
}

static bool find_type(struct framework *framework, PyObject *dtype, struct type *type)
{
    for (size_t i = 0; i < framework->dtype_count; i++) {
        *type = framework->dtypes[i].type;
        if (framework->dtypes[i].dtype == dtype)
            return true;
    }
    if (!type_of_name(native_call_helper("type_name", "(O)", dtype), type))
        return false;
    if (framework->dtype_count < DTYPE_LIMIT) {
        Py_INCREF(dtype);
        framework->dtypes[framework->dtype_count++] = (struct known_dtype){dtype, *type};
    }
    return true;
}

bool framework_view(struct framework *framework, PyObject *array, struct array_view *view)
{
    long long address = 0, count = 0, device = 0, is_contiguous = 0;
    struct type type = {0};
    PyObject *dtype = access_object(array, &framework->dtype);
    const bool ok = dtype && find_type(framework, dtype, &type) &&
                    take_integer(access_object(array, &framework->address), &address) &&
                    take_integer(access_object(array, &framework->count), &count) &&
                    take_integer(access_object(array, &framework->device), &device) &&
                    take_integer(access_object(array, &framework->is_contiguous), &is_contiguous);
    Py_XDECREF(dtype);
    *view = (struct array_view){(uint64_t)address,
                                {type.scalar, (uint64_t)count * type.lanes},
                                (int)device,
                                .is_contiguous = is_contiguous};
    return ok && (address || !count || native_refuse("it has no memory of its own"));
}

bool framework_stream(const struct framework *framework, int device, void **stream)
{
    long long handle = 0;
    PyObject *number = PyLong_FromLong(device);
    PyObject *current = number ? PyObject_CallFunctionObjArgs(framework->current_stream, number, NULL) : NULL;
    Py_XDECREF(number);
    if (current && framework->stream_attribute != Py_None) {
        PyObject *object = current;
        current = PyObject_GetAttr(object, framework->stream_attribute);
        Py_DECREF(object);
    }
    const bool ok = take_integer(current, &handle);
    *stream = (void *)handle;
    return ok;
}
