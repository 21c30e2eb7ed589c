/* The public functions, on top of kernel.h. */
#include "api/gputune.h"

#include "api/live_tuning.h"
#include "base/version.h"

#include <string.h>

_Static_assert((int)GPUTUNE_NO_WINNER == ERROR_ANSWER && (int)GPUTUNE_BAD_INPUT == ERROR_INPUT &&
                   (int)GPUTUNE_MACHINE == ERROR_MACHINE && (int)GPUTUNE_INTERRUPTED == ERROR_INTERRUPTED,
               "a status is an error's kind");

static gputune_status conclude(bool ok, const struct error *err, gputune_error *error)
{
    if (ok)
        return GPUTUNE_OK;
    if (error) {
        error->status = (gputune_status)err->kind;
        text_copy(error->message, sizeof error->message, err->message);
        text_copy(error->hint, sizeof error->hint, err->hint);
    }
    return (gputune_status)err->kind;
}

static bool require(const void *pointer, const char *name, struct error *err)
{
    return pointer || error_set(err, ERROR_INPUT, "`%s` is null", name);
}

const char *gputune_version(void)
{
    return VERSION;
}

gputune_status gputune_open(gputune_kernel **kernel, const char *space, const gputune_options *options,
                            gputune_error *error)
{
    static const gputune_options defaults;
    struct error err = {0};
    options = options ? options : &defaults;
    const struct kernel_request request = {
        .space = space, .options = options, .has_reference = options->reference};
    if (!require(kernel, "kernel", &err))
        return conclude(false, &err, error);
    *kernel = require(space, "space", &err) ? kernel_open(&request, &err) : NULL;
    return conclude(*kernel, &err, error);
}

void gputune_close(gputune_kernel *kernel)
{
    kernel_close(kernel);
}

/* `problem` has room for every entry. */
static bool make_call(const gputune_kernel *kernel, const int64_t *sizes, void *const *arguments,
                      struct value *problem, struct call *call, struct error *err)
{
    if (!require(kernel, "kernel", err) || !require(arguments, "arguments", err))
        return false;
    for (size_t i = 0; i < kernel->spec->scope.problem.count; i++) {
        problem[i] = kernel->interface.problem[i];
        if (sizes && problem[i].kind == VALUE_INTEGER)
            problem[i].integer = *sizes++;
    }
    *call = (struct call){problem, arguments, .device = NONE};
    return true;
}

gputune_status gputune_tune(gputune_kernel *kernel, const int64_t *sizes, void *const *arguments,
                            gputune_result **result, gputune_error *error)
{
    struct error err = {0};
    struct value problem[NAME_LIMIT];
    struct call call;
    gputune_result *made = NULL;
    bool ok = make_call(kernel, sizes, arguments, problem, &call, &err);
    if (ok) {
        const gputune_options *options = &kernel->options;
        ok = live_tune(
            kernel,
            &(struct live_request){&call, false, options->progress, options->reference, options->user}, &made,
            &err);
    }
    if (result)
        *result = made;
    else
        gputune_result_free(made);
    return conclude(ok, &err, error);
}

gputune_status gputune_launch(gputune_kernel *kernel, const int64_t *sizes, void *const *arguments,
                              void *stream, gputune_error *error)
{
    struct error err; /* clearing it would take a good part of this function's time */
    struct value problem[NAME_LIMIT];
    struct call call;
    if (!make_call(kernel, sizes, arguments, problem, &call, &err))
        return conclude(false, &err, error);
    call.stream = stream;
    return conclude(launcher_launch(kernel->launcher, &call, NULL, &err), &err, error);
}
