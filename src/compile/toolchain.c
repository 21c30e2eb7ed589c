#include "compile/toolchain.h"

#include "base/file.h"
#include "core/arch.h"
#include "cuda/cupti.h"
#include "cuda/library.h"
#include "cuda/locate.h"
#include "cuda/nvrtc.h"

#include <sys/stat.h>

enum { FIRST_VERSION_WITH_SHORTCUTS = 1209 };

/* Best last. */
enum fitness { FIT_NONE, FIT_GPU_TOO_OLD, FIT_DRIVER_TOO_OLD, FIT_THROUGH_PTX, FIT_WELL };

static enum fitness judge(struct toolchain *toolchain, const struct target *target)
{
    bool native = false;
    for (size_t i = 0; i < toolchain->arch_count && toolchain->archs[i] <= target->arch; i++) {
        native = toolchain->archs[i] == target->arch;
        toolchain->fallback_arch = native ? 0 : toolchain->archs[i];
    }
    if (!native && !toolchain->fallback_arch)
        return FIT_GPU_TOO_OLD;
    if (target->cuda_version && toolchain->major > target->cuda_version / 1000)
        return FIT_DRIVER_TOO_OLD;
    return native ? FIT_WELL : FIT_THROUGH_PTX;
}

static enum fitness try_library(struct toolchain *toolchain, const char *path, const struct target *target,
                                struct arena *arena, struct error *err)
{
    struct nvrtc nvrtc;
    int count = 0;
    if (!nvrtc_open(&nvrtc, path, arena, err))
        return FIT_NONE;
    nvrtc.nvrtcGetNumSupportedArchs(&count);
    *toolchain = (struct toolchain){
        .nvrtc = nvrtc.path,
        .major = nvrtc.major,
        .minor = nvrtc.minor,
        .description = arena_printf(arena, "NVRTC %d.%d", nvrtc.major, nvrtc.minor),
        .archs = arena_new(arena, (size_t)count, sizeof(int)),
        .arch_count = (size_t)count,
    };
    nvrtc.nvrtcGetSupportedArchs(toolchain->archs);
    bool whole = nvrtc_open_builtins(&nvrtc, err);
    nvrtc_close(&nvrtc);
    return whole && count ? judge(toolchain, target) : FIT_NONE;
}

static bool refuse_old_gpu(const struct toolchain *toolchain, const struct target *target, struct error *err)
{
    error_write(err, ERROR_MACHINE, "%s at %s starts at sm_%d, and cannot compile for sm_%d",
                toolchain->description, toolchain->nvrtc, toolchain->archs[0], (int)target->arch);
    return error_hint(err,
                      "NVRTC 12 goes back to sm_50: install it (cuda-nvrtc=12.9 on conda-forge), and point "
                      "GPUTUNE_NVRTC at it");
}

static bool choose_nvrtc(const struct context *context, struct toolchain *toolchain,
                         const struct target *target, struct arena *arena, struct error *err)
{
    struct texts candidates = nvrtc_candidates(context, arena);
    enum fitness best = FIT_NONE;
    bool explained = false;
    for (size_t i = 0; i < candidates.count && best != FIT_WELL; i++) {
        struct toolchain candidate = {0};
        struct error failure = {0};
        enum fitness fitness = try_library(&candidate, candidates.items[i], target, arena, &failure);
        if (fitness > best) {
            best = fitness;
            *toolchain = candidate;
        }
        if (fitness == FIT_NONE && !explained)
            *err = failure;
        explained |= candidate.nvrtc != NULL;
    }
    if (best == FIT_NONE && !explained) {
        error_write_prefix(err, "no NVRTC: ");
        error_write_hint(
            err, "install the CUDA toolkit 12 or 13, or cuda-nvrtc from conda-forge; then set CUDA_HOME, "
                 "or point GPUTUNE_NVRTC at libnvrtc.so");
    }
    return best > FIT_GPU_TOO_OLD || (best == FIT_GPU_TOO_OLD && refuse_old_gpu(toolchain, target, err));
}

bool toolchain_choose(const struct context *context, struct toolchain *toolchain, const struct target *target,
                      struct arena *arena, struct error *err)
{
    if (!choose_nvrtc(context, toolchain, target, arena, err))
        return false;
    toolchain->header_folders = nvrtc_header_folders(arena, toolchain->nvrtc);
    toolchain->takes_shortcuts = 100 * toolchain->major + toolchain->minor >= FIRST_VERSION_WITH_SHORTCUTS;
    /* NVRTC does not report its patch level, so its file's size serves as one. */
    struct stat status = {0};
    stat(toolchain->nvrtc, &status);
    toolchain->key =
        key_of_text(arena_printf(arena, "%s %lld %d %zu", toolchain->description, (long long)status.st_size,
                                 toolchain->fallback_arch, toolchain->header_folders.count));
    if (toolchain->fallback_arch)
        toolchain->warning = arena_printf(arena,
                                          "%s at %s does not know sm_%d: variants are built as compute_%d "
                                          "PTX, for the driver to compile. A "
                                          "newer NVRTC may give faster code",
                                          toolchain->description, toolchain->nvrtc, (int)target->arch,
                                          toolchain->fallback_arch);
    toolchain->nvrtc_key = toolchain->key;
    return true;
}

const char *toolchain_driver_mismatch(const struct toolchain *toolchain, const struct target *target,
                                      struct arena *arena)
{
    int64_t version = 1000 * toolchain->major + 10 * toolchain->minor, driver = target->cuda_version;
    if (!driver || newest_ptx_version(version) <= newest_ptx_version(driver))
        return NULL;
    bool runs_cubins = toolchain->major <= driver / 1000;
    return arena_printf(
        arena,
        "NVRTC %d.%d is newer than the driver, which runs CUDA %d.%d at most, so the driver cannot "
        "%s. Upgrade the driver, or point GPUTUNE_NVRTC at an older NVRTC",
        toolchain->major, toolchain->minor, (int)driver / 1000, (int)driver % 1000 / 10,
        runs_cubins ? "compile its PTX, though it runs its cubins" : "run its code");
}

void wire_toolchain(struct wire *wire, struct toolchain *toolchain)
{
    wire_text(wire, &toolchain->nvrtc);
    WIRE(wire, toolchain->major);
    WIRE(wire, toolchain->minor);
    wire_texts(wire, &toolchain->header_folders);
    wire_text(wire, &toolchain->nvcc);
    WIRE(wire, toolchain->fallback_arch);
    WIRE(wire, toolchain->takes_shortcuts);
}

const char *toolchain_find_cupti(const struct context *context, int64_t cuda_version, struct arena *arena,
                                 struct error *err)
{
    struct texts candidates = cupti_candidates(context, arena, cuda_version >= 13000);
    for (size_t i = 0; i < candidates.count; i++) {
        struct cupti cupti;
        void *handle = cupti_open(&cupti, candidates.items[i], err);
        const char *path = handle ? library_path(arena, (const void *)cupti.enable) : NULL;
        library_close(handle);
        if (path)
            return path;
    }
    error_write_prefix(err, "no CUPTI: ");
    error_write_hint(err, "it comes with the CUDA toolkit, and is cuda-cupti on conda-forge; GPUTUNE_CUPTI "
                          "may name libcupti.so");
    return NULL;
}
