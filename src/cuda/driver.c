#include "cuda/driver.h"

#include "base/file.h"
#include "cuda/library.h"
#include "cuda/nvml.h"

#include <stdlib.h>
#include <string.h>

#define DRIVER_LIBRARY "libcuda.so.1"

struct driver driver;

static const struct symbol_row rows[] = {
#define DRIVER_ROW(name, suffix, version) {#name suffix, offsetof(struct driver, name)},
    DRIVER_FUNCTIONS(DRIVER_ROW)
#undef DRIVER_ROW
};

static bool no_gpu(CUresult status, struct error *err)
{
    struct arena arena = {0};
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (status == CUDA_ERROR_NO_DEVICE)
        error_write(err, ERROR_MACHINE, "no GPU: the NVIDIA driver is installed and finds none");
    else if (status == CUDA_ERROR_STUB_LIBRARY)
        error_write(err, ERROR_MACHINE,
                    "no NVIDIA driver: the " DRIVER_LIBRARY " found is the toolkit's stub");
    else
        error_write(err, ERROR_MACHINE, "the NVIDIA driver did not start: %s",
                    driver_explain(&arena, status));
    arena_free(&arena);
    if (visible && (status == CUDA_ERROR_NO_DEVICE || status == CUDA_ERROR_INVALID_DEVICE))
        return error_hint(err, "CUDA_VISIBLE_DEVICES is set to \"%s\", which may hide it", visible);
    if (status == CUDA_ERROR_NO_DEVICE)
        return error_hint(err,
                          "see what nvidia-smi says; a container needs --gpus, and a Slurm job --gres=gpu");
    if (status == CUDA_ERROR_STUB_LIBRARY)
        return error_hint(err, "take the toolkit's stubs folder out of LD_LIBRARY_PATH");
    if (status == CUDA_ERROR_SYSTEM_DRIVER_MISMATCH)
        return error_hint(
            err, "its library and its kernel module differ, as after an upgrade: restart the machine");
    return false;
}

bool driver_start(struct error *err)
{
    if (!library_open(DRIVER_LIBRARY, rows, COUNT_OF(rows), &driver, err)) {
        error_write_prefix(err, "no NVIDIA driver: ");
        return error_hint(
            err, "measuring needs a GPU with driver 525 or later; check, show and export work without one");
    }
    int count = 0;
    CUresult status = driver.cuInit(0);
    if (status == CUDA_SUCCESS)
        status = driver.cuDeviceGetCount(&count);
    return (status == CUDA_SUCCESS && count > 0) || no_gpu(status ? status : CUDA_ERROR_NO_DEVICE, err);
}

const char *driver_explain(struct arena *arena, CUresult status)
{
    const char *name = NULL, *text = NULL;
    driver.cuGetErrorName(status, &name);
    driver.cuGetErrorString(status, &text);
    return name && text ? arena_printf(arena, "%s (%s)", text, name)
                        : arena_printf(arena, "CUDA error %d", (int)status);
}

bool driver_require(CUresult status, const char *action, struct error *err)
{
    if (status == CUDA_SUCCESS)
        return true;
    struct arena arena = {0};
    error_write(err, ERROR_MACHINE, "cannot %s: %s", action, driver_explain(&arena, status));
    arena_free(&arena);
    return false;
}

const char *driver_release(struct arena *arena)
{
    const char *name = path_name(library_path(arena, (const void *)driver.cuInit));
    const char *release = text_starts(name, "libcuda.so.") ? name + strlen("libcuda.so.") : "";
    /* Under WSL the file is libcuda.so.1.1 in every release. */
    return strspn(release, "0123456789") > 2 ? release : nvml_driver_release(arena);
}
