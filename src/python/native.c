#include "python/native.h"

#include <stdarg.h>

static PyObject *call_in(const char *module_name, const char *function, const char *format, va_list list)
{
    PyObject *arguments = Py_VaBuildValue(format, list);
    PyObject *module = arguments ? PyImport_ImportModule(module_name) : NULL;
    PyObject *callable = module ? PyObject_GetAttrString(module, function) : NULL;
    PyObject *returned = callable ? PyObject_CallObject(callable, arguments) : NULL;
    Py_XDECREF(callable);
    Py_XDECREF(module);
    Py_XDECREF(arguments);
    return returned;
}

PyObject *native_call_helper(const char *function, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    PyObject *returned = call_in("gputune._arrays", function, format, list);
    va_end(list);
    return returned;
}

/* These functions of gputune._errors always raise. */
static void raise_with(const char *function, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    Py_XDECREF(call_in("gputune._errors", function, format, list));
    va_end(list);
}

PyObject *native_text(const char *text)
{
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

PyObject *native_raise(const struct error *err, PyObject *result)
{
    raise_with("raise_error", "(iNNO)", (int)err->kind, native_text(err->message), native_text(err->hint),
               result ? result : Py_None);
    Py_XDECREF(result);
    return NULL;
}

bool native_refuse(const char *format, ...)
{
    struct error err = {.kind = ERROR_INPUT};
    va_list list;
    va_start(list, format);
    vsnprintf(err.message, sizeof err.message, format, list);
    va_end(list);
    native_raise(&err, NULL);
    return false;
}

bool native_blame(const char *argument)
{
    PyObject *type = NULL, *cause = NULL, *traceback = NULL;
    if (!PyErr_ExceptionMatches(PyExc_Exception))
        return false;
    PyErr_Fetch(&type, &cause, &traceback);
    PyErr_NormalizeException(&type, &cause, &traceback);
    raise_with("raise_for_argument", "(sN)", argument, cause);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return false;
}

bool type_of_name(PyObject *name, struct type *type)
{
    const char *text = NULL;
    const bool ok = name && PyArg_Parse(name, "s", &text) &&
                    (type_parse(text, type, &(struct error){0}) ||
                     native_refuse("it holds %s, which no kernel here takes", text));
    Py_XDECREF(name);
    return ok;
}
