#include "cuda/nvrtc.h"

#include "base/file.h"
#include "cuda/library.h"

static const struct symbol_row nvrtc_rows[] = {
#define NVRTC_ROW(name) {#name, offsetof(struct nvrtc, name)},
    NVRTC_FUNCTIONS(NVRTC_ROW)
#undef NVRTC_ROW
};

static const struct {
    const char *name;
    size_t offset;
} jit_link_functions[] = {
    {"Create", offsetof(struct jit_link, create)},
    {"Destroy", offsetof(struct jit_link, destroy)},
    {"AddData", offsetof(struct jit_link, add_data)},
    {"Complete", offsetof(struct jit_link, complete)},
    {"GetLinkedCubinSize", offsetof(struct jit_link, cubin_size)},
    {"GetLinkedCubin", offsetof(struct jit_link, cubin)},
    {"GetErrorLogSize", offsetof(struct jit_link, error_log_size)},
    {"GetErrorLog", offsetof(struct jit_link, error_log)},
    {"GetInfoLogSize", offsetof(struct jit_link, info_log_size)},
    {"GetInfoLog", offsetof(struct jit_link, info_log)},
};

bool nvrtc_open(struct nvrtc *nvrtc, const char *path, struct arena *arena, struct error *err)
{
    nvrtc->handle = library_open(path, nvrtc_rows, COUNT_OF(nvrtc_rows), nvrtc, err);
    if (!nvrtc->handle)
        return false;
    nvrtc->path = library_path(arena, (const void *)nvrtc->nvrtcVersion);
    nvrtc->nvrtcVersion(&nvrtc->major, &nvrtc->minor);
    return true;
}

bool nvrtc_open_builtins(const struct nvrtc *nvrtc, struct error *err)
{
    struct arena arena = {0};
    const char *name = arena_printf(&arena, "libnvrtc-builtins.so.%d.%d", nvrtc->major, nvrtc->minor);
    const char *beside = path_join(&arena, path_folder(&arena, nvrtc->path), name);
    bool ok = library_open(file_exists(beside) ? beside : name, NULL, 0, NULL, err) != NULL;
    if (!ok) {
        error_write(err, ERROR_MACHINE, "NVRTC at %s cannot compile: its %s is missing", nvrtc->path, name);
        error_write_hint(err, "put that file beside it, or reinstall NVRTC");
    }
    arena_free(&arena);
    return ok;
}

void nvrtc_close(struct nvrtc *nvrtc)
{
    library_close(nvrtc->handle);
    nvrtc->handle = NULL;
}

bool jit_link_open(struct jit_link *link, const char *nvrtc_path, int major, struct error *err)
{
    struct arena arena = {0};
    struct symbol_row rows[COUNT_OF(jit_link_functions)];
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        rows[i] =
            (struct symbol_row){arena_printf(&arena, "__nvJitLink%s_%d_0", jit_link_functions[i].name, major),
                                jit_link_functions[i].offset};
    const char *folder = path_folder(&arena, nvrtc_path),
               *name = arena_printf(&arena, "libnvJitLink.so.%d", major);
    const char *beside = path_join(&arena, folder, name);
    const char *from_pip = path_join(&arena, path_join(&arena, folder, "../../nvjitlink/lib"), name);
    const char *path = name;
    if (file_exists(beside))
        path = beside;
    else if (file_exists(from_pip))
        path = from_pip;
    bool ok = library_open(path, rows, COUNT_OF(rows), link, err) != NULL;
    arena_free(&arena);
    if (ok)
        return true;
    error_write_prefix(err, "a .ptx source, or relocatable code, needs nvJitLink: ");
    return error_hint(err, "it comes with the CUDA toolkit, and is libnvjitlink on conda-forge");
}
