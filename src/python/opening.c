#include "python/opening.h"

/* The texts are borrowed from the list's items. A null follows the last. */
static bool read_texts(PyObject *list, struct arena *arena, struct texts *texts)
{
    const Py_ssize_t count = PyList_Size(list);
    texts->items = arena_new(arena, (size_t)MAX(count, 0) + 1, sizeof *texts->items);
    for (; (Py_ssize_t)texts->count < count; texts->count++)
        if (!PyArg_Parse(PyList_GetItem(list, (Py_ssize_t)texts->count), "s", &texts->items[texts->count]))
            return false;
    return count >= 0;
}

static bool read_files(PyObject *list, struct arena *arena, struct kernel_request *request)
{
    struct texts texts = {0};
    if (!read_texts(list, arena, &texts))
        return false;
    for (size_t i = 0; i + 1 < texts.count; i += 2)
        *ARENA_PUSH(arena, request->files, request->file_count) =
            (struct bundle_file){texts.items[i], texts.items[i + 1], strlen(texts.items[i + 1])};
    return request->space || request->file_count || native_refuse("a Kernel needs a space, or its files");
}

static gputune_kernel *open_kernel(const struct kernel_request *request)
{
    struct error err = {0};
    PyThreadState *thread = PyEval_SaveThread();
    gputune_kernel *kernel = kernel_open(request, &err);
    PyEval_RestoreThread(thread);
    if (!kernel)
        native_raise(&err, NULL);
    return kernel;
}

gputune_kernel *python_open(PyObject *positional, PyObject *keywords)
{
    static char *names[] = {"space",
                            "files",
                            "folder",
                            "sets",
                            "key",
                            "db",
                            "strategy",
                            "budget",
                            "timeout",
                            "max_evals",
                            "jobs",
                            "warm_l2",
                            "timing",
                            "objective",
                            "replace",
                            "program",
                            "python",
                            "reference_name",
                            "reference_version",
                            NULL};
    gputune_options options = {0};
    struct kernel_request request = {.options = &options};
    PyObject *files = NULL, *set_list = NULL, *key_list = NULL;
    unsigned long long version = 0;
    if (!PyArg_ParseTupleAndKeywords(
            positional, keywords, "zOsOOzsddIIpzzpszzK", names, &request.space, &files, &request.folder,
            &set_list, &key_list, &options.db, &options.strategy, &options.budget_s, &options.timeout_s,
            &options.max_evals, &options.jobs, &options.warm_l2, &options.timing, &options.objective,
            &options.replace, &options.program, &request.python, &options.reference_name, &version))
        return NULL;
    struct arena arena = {0};
    struct texts sets = {0}, key = {0};
    const bool ok = read_files(files, &arena, &request) && read_texts(set_list, &arena, &sets) &&
                    (key_list == Py_None || read_texts(key_list, &arena, &key));
    options.set = sets.items;
    request.key = key_list == Py_None ? NULL : &key;
    request.has_reference = options.reference_name;
    request.reference_version = version;
    gputune_kernel *kernel = ok ? open_kernel(&request) : NULL;
    arena_free(&arena);
    return kernel;
}
