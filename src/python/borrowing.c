/* Arrays of any other library. gputune._arrays asks for a DLPack capsule, or reads an array interface. */
#include "python/arrays.h"

#include "api/current.h"

/* DLPack's DLTensor, which its DLManagedTensor starts with. */
struct dlpack_tensor {
    void *data;
    int32_t device_type, device;
    int32_t dimensions;
    uint8_t code, bits;
    uint16_t lanes;
    const int64_t *shape, *strides; /* in elements; no strides means row by row */
    uint64_t byte_offset;
};

enum { DLPACK_CUDA = 2, DLPACK_MANAGED = 13 };
enum {
    CODE_INT = 0,
    CODE_UINT = 1,
    CODE_FLOAT = 2,
    CODE_BFLOAT = 4,
    CODE_COMPLEX = 5,
    CODE_BOOL = 6,
    CODE_E4M3FN = 10,
    CODE_E5M2 = 12
};

static const struct {
    uint8_t code, bits;
    enum scalar scalar;
} dlpack_types[] = {
    {CODE_INT, 8, SCALAR_INT8},         {CODE_INT, 16, SCALAR_INT16},
    {CODE_INT, 32, SCALAR_INT32},       {CODE_INT, 64, SCALAR_INT64},
    {CODE_UINT, 8, SCALAR_UINT8},       {CODE_UINT, 16, SCALAR_UINT16},
    {CODE_UINT, 32, SCALAR_UINT32},     {CODE_UINT, 64, SCALAR_UINT64},
    {CODE_FLOAT, 16, SCALAR_FLOAT16},   {CODE_FLOAT, 32, SCALAR_FLOAT32},
    {CODE_FLOAT, 64, SCALAR_FLOAT64},   {CODE_BFLOAT, 16, SCALAR_BFLOAT16},
    {CODE_COMPLEX, 64, SCALAR_FLOAT32}, {CODE_COMPLEX, 128, SCALAR_FLOAT64},
    {CODE_BOOL, 8, SCALAR_UINT8},       {CODE_E4M3FN, 8, SCALAR_E4M3},
    {CODE_E5M2, 8, SCALAR_E5M2},
};

/* The capsule is left unclaimed, so that its own destructor releases the array. */
static bool view_capsule(PyObject *capsule, struct array_view *view)
{
    const struct dlpack_tensor *tensor = PyCapsule_GetPointer(capsule, "dltensor");
    size_t row = 0;
    int64_t count = 1;
    if (!tensor)
        return false;
    while (row < COUNT_OF(dlpack_types) &&
           (dlpack_types[row].code != tensor->code || dlpack_types[row].bits != tensor->bits))
        row++;
    if (row == COUNT_OF(dlpack_types) || tensor->lanes != 1)
        return native_refuse("it holds DLPack's type %d of %d bits, which no kernel here takes", tensor->code,
                             tensor->bits);
    view->is_contiguous = true;
    for (int32_t axis = tensor->dimensions; axis-- > 0; count *= tensor->shape[axis])
        view->is_contiguous &= !tensor->strides || tensor->shape[axis] == 1 || tensor->strides[axis] == count;
    view->is_contiguous |= !count;
    view->address = (uint64_t)tensor->data + tensor->byte_offset;
    view->facts =
        (struct array_facts){dlpack_types[row].scalar, (uint64_t)count << (tensor->code == CODE_COMPLEX)};
    view->device = tensor->device_type == DLPACK_CUDA || tensor->device_type == DLPACK_MANAGED
                       ? tensor->device
                       : ON_HOST;
    return true;
}

/* The CUDA array interface names the stream that may still be writing the array, and not its GPU. */
static bool locate(struct array_view *view, PyObject *producer)
{
    struct error err = {0};
    void *stream = producer == Py_None ? NULL : PyLong_AsVoidPtr(producer);
    if (PyErr_Occurred())
        return false;
    PyThreadState *thread = PyEval_SaveThread();
    const bool ok = !view->facts.count || (current_find_device(view->address, &view->device, &err) &&
                                           (!stream || current_wait_for(view->device, stream, &err)));
    PyEval_RestoreThread(thread);
    return ok || native_raise(&err, NULL);
}

static bool view_interface(PyObject *described, struct array_view *view)
{
    unsigned long long address = 0, count = 0;
    int is_contiguous = 0, is_on_gpu = 0;
    PyObject *name = NULL, *producer = NULL;
    if (!PyArg_ParseTuple(described, "KKUppO", &address, &count, &name, &is_contiguous, &is_on_gpu,
                          &producer))
        return false;
    view->address = address;
    view->is_contiguous = is_contiguous;
    view->device = is_on_gpu ? ON_ANY_GPU : ON_HOST;
    Py_INCREF(name);
    struct type type = {0};
    const bool is_known = type_of_name(name, &type);
    view->facts = (struct array_facts){type.scalar, count * type.lanes};
    return is_known && (!is_on_gpu || locate(view, producer));
}

bool borrow_view(PyObject *array, void *stream, struct array_view *view)
{
    PyObject *described = NULL;
    int is_read_only = 0;
    *view =
        (struct array_view){.owner = native_call_helper("borrow", "(OK)", array, (unsigned long long)stream)};
    if (!view->owner || !PyArg_ParseTuple(view->owner, "Op", &described, &is_read_only))
        return false;
    view->is_read_only = is_read_only;
    return PyCapsule_CheckExact(described) ? view_capsule(described, view) : view_interface(described, view);
}
