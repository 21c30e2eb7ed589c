#include "inject/library/modules.h"

#include "inject/library/calls.h"
#include "inject/library/handles.h"
#include "inject/library/jobs.h"
#include "inject/library/log.h"
#include "source/module_image.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct arena arena;
static struct module **modules;
static size_t module_count;

static struct handles code_of; /* from a CUmodule to its struct module */
static struct handles
    image_of; /* from a library, or a kernel or a module of it, to what it was loaded from */
static _Thread_local struct module *just_loaded;

static struct wanted_kernel {
    uint64_t handle, library; /* the handle is zero once the library is unloaded */
    const char *symbol;
} * wanted_kernels;
static size_t wanted_kernel_count;

static bool has_wanted_kernel(struct mapping code)
{
    struct arena scratch = {0};
    struct cubin cubin;
    bool wanted = false;
    if (cubin_open(&cubin, code, &scratch, &(struct error){0}))
        for (size_t i = 0; i < cubin.kernels.count && !wanted; i++)
            wanted = jobs_may_want(cubin.kernels.items[i]);
    arena_free(&scratch);
    return wanted;
}

/* The code is read back from its file, which takes none of the program's memory. */
void modules_hear_code(const struct cupti_module *loaded)
{
    struct mapping code = {loaded->cubin, loaded->size};
    struct error ignored;
    if (!jobs_are_open() || !has_wanted_kernel(code))
        return;
    pthread_mutex_lock(&lock);
    struct module *module = arena_new(&arena, 1, sizeof *module);
    module->name = arena_printf(&arena, "%d-%zu", (int)getpid(), module_count);
    const char *path = arena_printf(&arena, MODULE_CUBIN, jobs_settings()->folder, module->name);
    if (jobs_may_write(code.size, &ignored) && file_replace_unsynced(path, code.bytes, code.size, &ignored) &&
        file_map(path, &code, &ignored) && cubin_open(&module->cubin, code, &arena, &ignored))
        just_loaded = *(struct module **)ARENA_PUSH(&arena, modules, module_count) = module;
    pthread_mutex_unlock(&lock);
}

/* The capture does without the PTX if this fails. */
static void save_image(const struct module *module, const void *image)
{
    struct arena scratch = {0};
    struct error ignored;
    struct mapping whole = module_image_measure(image);
    Dl_info file;
    if (dladdr(image, &file) && file.dli_fname)
        log_record("origin=%s %s", module->name, file.dli_fname);
    if (whole.size && jobs_may_write(whole.size, &ignored))
        file_replace_unsynced(arena_printf(&scratch, MODULE_IMAGE, jobs_settings()->folder, module->name),
                              whole.bytes, whole.size, &ignored);
    arena_free(&scratch);
}

static void save_file(const struct module *module, const char *path)
{
    struct buf image = {0};
    if (module_image_read(path, &image))
        save_image(module, image.data);
    buf_free(&image);
}

void modules_hear_load(const struct cupti_call *call)
{
    if (call->is_leaving && !*call->status) {
        handles_put(&code_of, call_result(call), just_loaded);
        if (just_loaded && text_equal(call->function, "cuModuleLoad"))
            save_file(just_loaded, (const char *)call_word(call, 1));
        else if (just_loaded)
            save_image(just_loaded, (const void *)call_word(call, 1));
    }
    just_loaded = NULL;
}

/* A library's code is loaded at its first use. By then only an image within the program's files is surely
 * there. */
void modules_hear_library(const struct cupti_call *call)
{
    void *image = (void *)call_word(call, 1);
    handles_put(&image_of, call_result(call), dladdr(image, &(Dl_info){0}) ? image : NULL);
}

void modules_hear_member(const struct cupti_call *call)
{
    handles_put(&image_of, call_result(call), handles_find(&image_of, call_word(call, 1)));
}

void modules_hear_kernel(const struct cupti_call *call)
{
    const char *symbol = (const char *)call_word(call, 2);
    modules_hear_member(call);
    if (!jobs_are_open() || !jobs_may_want(symbol))
        return;
    pthread_mutex_lock(&lock);
    *ARENA_PUSH(&arena, wanted_kernels, wanted_kernel_count) =
        (struct wanted_kernel){call_result(call), call_word(call, 1), arena_text(&arena, symbol)};
    pthread_mutex_unlock(&lock);
}

void modules_hear_unload(const struct cupti_call *call)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < wanted_kernel_count; i++)
        if (wanted_kernels[i].library == call_word(call, 0))
            wanted_kernels[i].handle = 0;
    pthread_mutex_unlock(&lock);
}

/* False past the last one. */
static bool copy_wanted_kernel(size_t index, struct wanted_kernel *kernel)
{
    pthread_mutex_lock(&lock);
    const bool is_there = index < wanted_kernel_count;
    if (is_there)
        *kernel = wanted_kernels[index];
    pthread_mutex_unlock(&lock);
    return is_there;
}

/* A graph's node has a function that the program was never given. Asking for a kernel's function may load
 * its code, which is heard, so the lock is not held then. */
static uint64_t find_kernel_of(CUfunction function, const char *symbol)
{
    struct wanted_kernel kernel;
    for (size_t i = 0; copy_wanted_kernel(i, &kernel); i++) {
        CUfunction its_function = NULL;
        if (kernel.handle && text_equal(kernel.symbol, symbol) &&
            inspector.kernel_function(&its_function, (CUfunction)kernel.handle) == CUDA_SUCCESS &&
            its_function == function)
            return kernel.handle;
    }
    return 0;
}

/* The driver does not say which code a library's module has. It is taken to be the latest with a kernel of
 * this name, and of those the latest with these registers. */
static const struct module *find_likeliest(const char *symbol, uint32_t registers)
{
    const struct module *named = NULL, *alike = NULL;
    struct kernel kernel;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < module_count; i++) {
        if (!cubin_read_kernel(&modules[i]->cubin, symbol, &arena, &kernel))
            continue;
        named = modules[i];
        alike = kernel.registers == registers ? named : alike;
    }
    pthread_mutex_unlock(&lock);
    return alike ? alike : named;
}

const struct module *modules_find(CUfunction launched, CUmodule owner, const char *symbol, uint32_t registers)
{
    const struct module *module = handles_find(&code_of, (uint64_t)owner);
    if (module && texts_contain(&module->cubin.kernels, symbol))
        return module;
    module = find_likeliest(symbol, registers);
    const void *image = handles_find(&image_of, (uint64_t)launched);
    image = image ? image : handles_find(&image_of, (uint64_t)owner);
    image = image ? image : handles_find(&image_of, find_kernel_of(launched, symbol));
    if (module && image)
        save_image(module, image);
    return module;
}
