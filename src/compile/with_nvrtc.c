#include "base/embedded.h"
#include "base/file.h"
#include "compile/backend.h"
#include "cuda/nvrtc.h"

enum { FIRST_VERSION_WITH_CACHE = 1209 };

static struct nvrtc nvrtc;

static struct texts options_for(const struct compilation *compilation)
{
    const struct toolchain *toolchain = compilation->toolchain;
    const struct unit *unit = compilation->unit;
    struct arena *arena = compilation->arena;
    struct texts options = {0};
    texts_add(&options, arena, compilation_arch_option(compilation, unit->ptx_only));
    if (!unit->ptx_only)
        texts_add(&options, arena, "-Xptxas=-v");
    /* NVRTC's own cache would start the driver in every compiler, and hide ptxas's report. */
    if (100 * toolchain->major + toolchain->minor >= FIRST_VERSION_WITH_CACHE)
        texts_add(&options, arena, "--no-cache");
    compilation_add_user_folders(compilation, &options);
    for (size_t i = 0; i < toolchain->header_folders.count; i++)
        texts_add(&options, arena, arena_printf(arena, "-I%s", toolchain->header_folders.items[i]));
    for (size_t i = 0; i < unit->options.count; i++)
        texts_add(&options, arena, unit->options.items[i]);
    return options;
}

static const char *take_output(struct arena *arena, nvrtcProgram program,
                               nvrtcResult (*measure)(nvrtcProgram, size_t *),
                               nvrtcResult (*copy)(nvrtcProgram, char *), size_t *size)
{
    *size = 0;
    measure(program, size);
    char *bytes = arena_new(arena, *size + 1, 1);
    if (*size)
        copy(program, bytes);
    return bytes;
}

static void collect(struct compilation *compilation, nvrtcProgram program)
{
    const struct texts *kernels = &compilation->unit->kernels;
    struct image *image = compilation->image;
    struct arena *arena = compilation->arena;
    size_t size = 0;
    image->built = true;
    image->ptx = take_output(arena, program, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX, &size);
    if (!compilation->unit->ptx_only)
        image->code =
            take_output(arena, program, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN, &image->code_size);
    for (size_t i = 0; i < kernels->count; i++) {
        const char *lowered = kernels->items[i];
        if (!kernel_name_is_mangled(lowered))
            nvrtc.nvrtcGetLoweredName(program, kernels->items[i], &lowered);
        texts_add(&compilation->symbols, arena, arena_text(arena, lowered));
    }
}

static nvrtcResult create_program(const struct compilation *compilation, nvrtcProgram *program)
{
    struct texts contents = {0};
    struct buf text = {0};
    unit_render(compilation->unit, &text);
    /* Toolkit headers include C's too. */
    for (const char *const *name = c_library_headers; *name; name++)
        texts_add(&contents, compilation->arena, embedded_text(C_LIBRARY_PATH));
    nvrtcResult status = nvrtc.nvrtcCreateProgram(program, buf_text(&text), "kernel.cu", (int)contents.count,
                                                  contents.items, c_library_headers);
    buf_free(&text);
    const struct texts *kernels = &compilation->unit->kernels;
    for (size_t i = 0; i < kernels->count && status == NVRTC_SUCCESS; i++)
        if (!kernel_name_is_mangled(kernels->items[i]))
            status = nvrtc.nvrtcAddNameExpression(*program, kernels->items[i]);
    return status;
}

bool compile_with_nvrtc(struct compilation *compilation, struct error *err)
{
    if (!nvrtc.handle && (!nvrtc_open(&nvrtc, compilation->toolchain->nvrtc, compilation->arena, err) ||
                          !nvrtc_open_builtins(&nvrtc, err)))
        return false;
    nvrtcProgram program = NULL;
    struct texts options = options_for(compilation);
    nvrtcResult status = create_program(compilation, &program);
    if (status == NVRTC_SUCCESS)
        status = nvrtc.nvrtcCompileProgram(program, (int)options.count, options.items);
    size_t size = 0;
    compilation->image->log = take_output(compilation->arena, program, nvrtc.nvrtcGetProgramLogSize,
                                          nvrtc.nvrtcGetProgramLog, &size);
    if (status == NVRTC_SUCCESS)
        collect(compilation, program);
    nvrtc.nvrtcDestroyProgram(&program);
    if (status == NVRTC_ERROR_OUT_OF_MEMORY || status == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE)
        return error_set(err, ERROR_MACHINE, "NVRTC failed: %s: %s", nvrtc.nvrtcGetErrorString(status),
                         compilation->image->log);
    return true;
}
