#include "cuda/library.h"

#include "base/file.h"

#include <dlfcn.h>
#include <string.h>

void *library_open(const char *path, const struct symbol_row *rows, size_t count, void *functions,
                   struct error *err)
{
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        error_write(err, ERROR_MACHINE, "%s", dlerror());
    for (size_t i = 0; handle && i < count; i++) {
        void *function = dlsym(handle, rows[i].name);
        if (!function) {
            error_write(err, ERROR_MACHINE, "%s is too old, or is the wrong library: it lacks %s", path,
                        rows[i].name);
            dlclose(handle);
            return NULL;
        }
        memcpy((char *)functions + rows[i].offset, &function, sizeof function);
    }
    return handle;
}

void library_find_optional(void *handle, const struct symbol_row *rows, size_t count, void *functions)
{
    for (size_t i = 0; i < count; i++) {
        void *function = dlsym(handle, rows[i].name);
        if (function)
            memcpy((char *)functions + rows[i].offset, &function, sizeof function);
    }
}

const char *library_path(struct arena *arena, const void *function)
{
    Dl_info info;
    return dladdr(function, &info) && info.dli_fname ? path_absolute(arena, info.dli_fname) : "";
}

/* NVRTC frees nothing as it is unloaded, and LeakSanitizer would take that for a leak of ours. */
void library_close(void *handle)
{
#ifdef __SANITIZE_ADDRESS__
    handle = NULL;
#endif
    if (handle)
        dlclose(handle);
}
