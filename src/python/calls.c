#include "python/calls.h"

#include "space/arguments.h"

/* It steals the object, which may be null after an exception. */
static bool keep(struct python_call *call, PyObject *object)
{
    if (object && !call->kept)
        call->kept = PyList_New(0);
    const bool ok = object && call->kept && PyList_Append(call->kept, object) == 0;
    Py_XDECREF(object);
    return ok;
}

static bool refuse_count(const struct interface *interface, Py_ssize_t given, const char *missing)
{
    struct arena arena = {0};
    struct texts names = {0};
    for (size_t i = 0; i < interface->spec->argument_count; i++)
        if (interface->slots[i].passing != PASS_OWN)
            texts_add(&names, &arena, interface->slots[i].spec->name);
    const char *fault = missing ? arena_printf(&arena, "the argument %s is missing", missing)
                                : arena_printf(&arena, "%zd arguments were given", given);
    native_refuse("%s: %s takes %s", fault, interface->spec->name, texts_join(&names, &arena, ", "));
    arena_free(&arena);
    return false;
}

static bool place_positional(struct python_call *call, PyObject *positional)
{
    const struct interface *interface = &call->kernel->interface;
    const Py_ssize_t given = PyTuple_Size(positional);
    Py_ssize_t taken = 0;
    for (size_t i = 0; i < interface->spec->argument_count; i++) {
        const bool takes_one = interface->slots[i].passing != PASS_OWN && taken < given;
        call->objects[i] = takes_one ? PyTuple_GetItem(positional, taken++) : NULL;
        call->arguments[i] = NULL;
    }
    return taken == given || refuse_count(interface, given, NULL);
}

static bool read_problem_entry(struct python_call *call, size_t entry, PyObject *object)
{
    struct value *value = &call->problem[entry];
    if (value->kind == VALUE_WORD) {
        if (!PyArg_Parse(object, "s", &value->word))
            return false;
        return word_is_plain(value->word) || native_refuse("`%.200s` cannot be a word", value->word);
    }
    if (value->kind == VALUE_REAL)
        value->real = PyFloat_AsDouble(object);
    else
        value->integer = value->kind == VALUE_BOOL ? PyObject_IsTrue(object) : PyLong_AsLongLong(object);
    return !PyErr_Occurred();
}

static bool read_stream(PyObject *object, void **stream)
{
    PyObject *handle = native_call_helper("stream_handle", "(O)", object);
    *stream = handle ? PyLong_AsVoidPtr(handle) : NULL;
    Py_XDECREF(handle);
    return !PyErr_Occurred();
}

static bool place_keyword(struct python_call *call, PyObject *name, PyObject *object, bool *has_stream)
{
    const struct interface *interface = &call->kernel->interface;
    const struct texts *entries = &interface->spec->scope.problem;
    const char *text = NULL;
    if (!PyArg_Parse(name, "s", &text))
        return false;
    for (size_t i = 0; i < interface->spec->argument_count; i++) {
        if (interface->slots[i].passing == PASS_OWN || !text_equal(interface->slots[i].spec->name, text))
            continue;
        const bool is_repeated = call->objects[i] != NULL;
        call->objects[i] = object;
        return !is_repeated || native_refuse("the argument %s is given twice", text);
    }
    if (texts_contain(entries, text))
        return read_problem_entry(call, texts_find(entries, text), object) || native_blame(text);
    if (!text_equal(text, "stream"))
        return native_refuse("%s has no argument or problem entry %.200s", interface->spec->name, text);
    *has_stream = object != Py_None;
    return !*has_stream || read_stream(object, &call->call.stream) || native_blame(text);
}

static const char *place_text(int device, char text[static 16])
{
    snprintf(text, 16, device == ON_HOST ? "the host" : "GPU %d", device);
    return text;
}

/* The first array decides the device. A type that the space leaves open is that of the first array that has
 * it. */
struct arrays_so_far {
    const char *first;
    int device;
    uint64_t typed_entries;
};

static bool take_array(struct python_call *call, size_t index, const struct array_view *view,
                       struct arrays_so_far *so_far)
{
    const struct interface *interface = &call->kernel->interface;
    const struct slot *slot = &interface->slots[index];
    const char *name = slot->spec->name;
    char here[16], there[16];
    if (!view->is_contiguous)
        return native_refuse("%s is a view that is not contiguous; pass a contiguous copy", name);
    if (view->is_read_only && interface->spec->buffers[slot->spec->buffer].role != ROLE_IN)
        return native_refuse("%s is read-only, as every JAX array is, and the kernel may write to it; if it "
                             "does not, make it const",
                             name);
    if (!so_far->first && view->device != ON_ANY_GPU)
        *so_far = (struct arrays_so_far){name, view->device, so_far->typed_entries};
    if (view->device != so_far->device && view->device != ON_ANY_GPU)
        return native_refuse("%s is on %s, and %s is on %s", name, place_text(view->device, here),
                             so_far->first, place_text(so_far->device, there));
    if (slot->entry != NONE && !(so_far->typed_entries >> slot->entry & 1)) {
        so_far->typed_entries |= UINT64_C(1) << slot->entry;
        call->problem[slot->entry] = value_word(scalar_row(view->facts.scalar)->name);
    }
    call->arrays[index] = view->facts;
    call->bits[index] = view->address;
    call->arguments[index] = &call->bits[index];
    return true;
}

/* PyTorch's or CuPy's arrays come first, since their stream is the one that all others are borrowed for. With
 * both, the first array's framework leads. */
static bool read_leading_arrays(struct python_call *call, bool has_stream, struct arrays_so_far *so_far)
{
    const struct interface *interface = &call->kernel->interface;
    struct framework *leader = NULL;
    for (size_t i = 0; i < interface->spec->argument_count; i++) {
        struct framework *framework =
            interface->slots[i].passing == PASS_ARRAY ? framework_of(call->objects[i]) : NULL;
        struct array_view view;
        if (!framework || (leader && !frameworks_share_streams(leader, framework)))
            continue;
        leader = framework;
        if (!(framework_view(framework, call->objects[i], &view) ||
              native_blame(interface->slots[i].spec->name)) ||
            !take_array(call, i, &view, so_far))
            return false;
    }
    return !leader || has_stream || so_far->device == ON_HOST ||
           framework_stream(leader, so_far->device, &call->call.stream);
}

static bool read_arrays(struct python_call *call, bool has_stream)
{
    const struct interface *interface = &call->kernel->interface;
    struct arrays_so_far so_far = {.device = ON_ANY_GPU};
    if (!read_leading_arrays(call, has_stream, &so_far))
        return false;
    for (size_t i = 0; i < interface->spec->argument_count; i++) {
        struct array_view view;
        if (interface->slots[i].passing != PASS_ARRAY || call->arguments[i])
            continue;
        const bool is_viewed = borrow_view(call->objects[i], call->call.stream, &view) ||
                               native_blame(interface->slots[i].spec->name);
        if (!is_viewed)
            Py_XDECREF(view.owner);
        if (!is_viewed || !keep(call, view.owner) || !take_array(call, i, &view, &so_far))
            return false;
        call->has_borrowed_array = true;
    }
    call->call.is_on_host = so_far.device == ON_HOST;
    call->call.device = so_far.device < 0 ? NONE : so_far.device;
    return true;
}

static bool read_integer(PyObject *object, enum scalar scalar, uint64_t *bits)
{
    PyObject *integer = PyNumber_Index(object);
    if (!integer) {
        PyErr_Clear();
        integer = native_call_helper("as_integer", "(O)", object);
    }
    if (!integer)
        return false;
    *bits =
        scalar == SCALAR_UINT64 ? PyLong_AsUnsignedLongLong(integer) : (uint64_t)PyLong_AsLongLong(integer);
    Py_DECREF(integer);
    return !PyErr_Occurred();
}

static bool read_number(PyObject *object, enum scalar scalar, uint64_t *bits)
{
    struct error err;
    if (scalar_is_float(scalar)) {
        *bits = float_encode(scalar, PyFloat_AsDouble(object));
        return !PyErr_Occurred();
    }
    return read_integer(object, scalar, bits) &&
           (scalar == SCALAR_UINT64 || scalar_encode(scalar, value_integer((int64_t)*bits), bits, &err) ||
            native_raise(&err, NULL));
}

static bool read_bytes(struct python_call *call, size_t index, const struct bindings *bindings)
{
    struct arena arena = {0};
    struct argument layout;
    struct error err;
    const bool has_layout =
        argument_lay_out(call->kernel->interface.slots[index].spec, bindings, &arena, &layout, &err);
    arena_free(&arena);
    PyObject *bytes =
        has_layout ? native_call_helper("raw_bytes", "(O)", call->objects[index]) : native_raise(&err, NULL);
    if (!keep(call, bytes))
        return false;
    call->arguments[index] = PyBytes_AsString(bytes);
    return (size_t)PyBytes_Size(bytes) == layout.size ||
           native_refuse("it has %zd bytes, and the kernel takes %zu", PyBytes_Size(bytes), layout.size);
}

static bool read_value(struct python_call *call, size_t index)
{
    const struct interface *interface = &call->kernel->interface;
    const struct slot *slot = &interface->slots[index];
    const struct bindings bindings = {interface->first, call->problem, NULL, 0};
    struct type type = slot->type;
    struct error err;
    if (slot->spec->value_count == 1 && !type.lanes &&
        !evaluate_type(slot->spec->type, &bindings, &type, &err))
        return native_raise(&err, NULL);
    call->arrays[index] = (struct array_facts){type.scalar, slot->spec->value_count == 1 && type.lanes == 1};
    if (call->objects[index] == Py_None && !slot->is_required)
        return true;
    if (!call->arrays[index].count)
        return read_bytes(call, index, &bindings);
    call->arguments[index] = &call->bits[index];
    return read_number(call->objects[index], type.scalar, &call->bits[index]);
}

static bool read_size(struct python_call *call, size_t index)
{
    const struct slot *slot = &call->kernel->interface.slots[index];
    if (!read_integer(call->objects[index], slot->type.scalar, &call->bits[index]))
        return false;
    call->problem[slot->entry].integer = (int64_t)call->bits[index];
    call->arguments[index] = &call->bits[index];
    return true;
}

static bool read_scalars(struct python_call *call, enum passing passing,
                         bool (*read)(struct python_call *, size_t))
{
    const struct interface *interface = &call->kernel->interface;
    for (size_t i = 0; i < interface->spec->argument_count; i++)
        if (interface->slots[i].passing == passing && call->objects[i] && !read(call, i))
            return native_blame(interface->slots[i].spec->name);
    return true;
}

/* A size may also be given under its problem entry's name, where that differs from the argument's. */
static bool check_complete(const struct python_call *call, PyObject *keywords)
{
    const struct interface *interface = &call->kernel->interface;
    for (size_t i = 0; i < interface->spec->argument_count; i++) {
        const struct slot *slot = &interface->slots[i];
        if (call->objects[i] || !(slot->is_required || slot->passing == PASS_SIZE))
            continue;
        if (slot->is_required || !keywords ||
            !PyDict_GetItemString(keywords, interface->spec->scope.problem.items[slot->entry]))
            return refuse_count(interface, 0, slot->spec->name);
    }
    return true;
}

bool python_call_read(struct python_call *call, const gputune_kernel *kernel, PyObject *positional,
                      PyObject *keywords)
{
    PyObject *name = NULL, *object = NULL;
    bool has_stream = false;
    call->kernel = kernel;
    call->kept = NULL;
    call->has_borrowed_array = false;
    call->call = (struct call){call->problem, call->arguments, .arrays = call->arrays};
    if (!kernel)
        return native_refuse("this Kernel was never initialised");
    memcpy(call->problem, kernel->interface.problem,
           kernel->spec->scope.problem.count * sizeof *call->problem);
    if (!place_positional(call, positional))
        return false;
    for (Py_ssize_t position = 0; keywords && PyDict_Next(keywords, &position, &name, &object);)
        if (!place_keyword(call, name, object, &has_stream))
            return false;
    return check_complete(call, keywords) && read_arrays(call, has_stream) &&
           read_scalars(call, PASS_SIZE, read_size) && read_scalars(call, PASS_VALUE, read_value);
}

void python_call_release(struct python_call *call)
{
    Py_XDECREF(call->kept);
}
