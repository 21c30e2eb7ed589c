#include "base/embedded.h"
#include "base/file.h"
#include "compile/backend.h"
#include "compile/shortcuts.h"
#include "cuda/nvrtc.h"
#include "source/library_headers.h"

#include <string.h>

enum { FIRST_VERSION_WITH_CACHE = 1209 };

#define PROLOGUE_HEADER "gputune_prologue.h"
/* NVRTC looks for headers in the program's folder, which for a bare name is the working folder. */
#define PROGRAM_NAME "<gputune>/kernel.cu"

static struct nvrtc nvrtc;
static struct shortcuts shortcuts;

static void add_folders(const struct texts *folders, bool of_toolkits, struct texts *options,
                        struct arena *arena)
{
    for (size_t i = 0; i < folders->count; i++)
        if (file_exists(path_join(arena, folders->items[i], TOOLKIT_SIGN)) == of_toolkits)
            texts_add(options, arena, arena_printf(arena, "-I%s", folders->items[i]));
}

static struct texts options_for(const struct compiling *compiling)
{
    const struct toolchain *toolchain = compiling->toolchain;
    const struct unit *unit = compiling->unit;
    struct arena *arena = compiling->arena;
    struct texts options = {0};
    texts_add(&options, arena, compiling_arch_option(compiling, unit->ptx_only));
    if (!unit->ptx_only)
        texts_add(&options, arena, "-Xptxas=-v");
    /* NVRTC's own cache would start the driver in every compiler, and hide ptxas's report. */
    if (100 * toolchain->major + toolchain->minor >= FIRST_VERSION_WITH_CACHE)
        texts_add(&options, arena, "--no-cache");
    if (unit->source->defaults_to_device && !texts_contain(&unit->options, DEFAULT_TO_DEVICE_OPTION))
        texts_add(&options, arena, DEFAULT_TO_DEVICE_OPTION);
    add_folders(&unit->source->searched, false, &options, arena);
    for (size_t i = 0; i < toolchain->header_folders.count; i++)
        texts_add(&options, arena, arena_printf(arena, "-I%s", toolchain->header_folders.items[i]));
    add_folders(&unit->source->searched, true, &options, arena); /* after those that suit this NVRTC */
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

static void collect(struct compiling *compiling, nvrtcProgram program)
{
    const struct texts *kernels = &compiling->unit->kernels;
    struct image *image = compiling->image;
    struct arena *arena = compiling->arena;
    size_t size = 0;
    image->built = true;
    image->ptx = take_output(arena, program, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX, &size);
    if (!compiling->unit->ptx_only)
        image->code =
            take_output(arena, program, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN, &image->code_size);
    for (size_t i = 0; i < kernels->count; i++) {
        const char *lowered = kernels->items[i];
        if (!kernel_name_is_mangled(lowered))
            nvrtc.nvrtcGetLoweredName(program, kernels->items[i], &lowered);
        texts_add(&compiling->symbols, arena, arena_text(arena, lowered));
    }
}

static nvrtcResult create_program(const struct compiling *compiling, bool precompiles, nvrtcProgram *program)
{
    const struct source *source = compiling->unit->source;
    struct arena *arena = compiling->arena;
    struct texts names = {0}, contents = {0};
    struct buf text = {0};
    /* Toolkit headers include C's too. */
    for (const char *const *name = c_library_headers; *name; name++) {
        texts_add(&names, arena, *name);
        texts_add(&contents, arena, embedded_text(C_LIBRARY_PATH));
    }
    /* Only directives may come before the stop, and no #line. */
    if (precompiles) {
        texts_add(&names, arena, PROLOGUE_HEADER);
        texts_add(&contents, arena, arena_copy(arena, source->body, source->prologue_size));
        buf_puts(&text, "#include \"" PROLOGUE_HEADER "\"\n#pragma nv_hdrstop\n");
        unit_render_rest(compiling->unit, &text);
    } else {
        unit_render(compiling->unit, &text);
    }
    nvrtcResult status = nvrtc.nvrtcCreateProgram(program, buf_text(&text), PROGRAM_NAME, (int)contents.count,
                                                  contents.items, names.items);
    buf_free(&text);
    const struct texts *kernels = &compiling->unit->kernels;
    for (size_t i = 0; i < kernels->count && status == NVRTC_SUCCESS; i++)
        if (!kernel_name_is_mangled(kernels->items[i]))
            status = nvrtc.nvrtcAddNameExpression(*program, kernels->items[i]);
    return status;
}

static nvrtcResult attempt(struct compiling *compiling, struct texts options, const char *shortcut)
{
    nvrtcProgram program = NULL;
    if (shortcut)
        texts_add(&options, compiling->arena, shortcut);
    nvrtcResult status = create_program(compiling, shortcut_precompiles(shortcut), &program);
    if (status == NVRTC_SUCCESS)
        status = nvrtc.nvrtcCompileProgram(program, (int)options.count, options.items);
    size_t size = 0;
    compiling->image->log =
        take_output(compiling->arena, program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog, &size);
    if (status == NVRTC_SUCCESS)
        collect(compiling, program);
    nvrtc.nvrtcDestroyProgram(&program);
    return status;
}

bool compile_with_nvrtc(struct compiling *compiling, struct error *err)
{
    if (!nvrtc.handle && (!nvrtc_open(&nvrtc, compiling->toolchain->nvrtc, compiling->arena, err) ||
                          !nvrtc_open_builtins(&nvrtc, err)))
        return false;
    struct texts options = options_for(compiling);
    const char *shortcut = shortcut_choose(&shortcuts, compiling, &options);
    nvrtcResult status = attempt(compiling, options, shortcut);
    /* A failure before ptxas may be the fault of the shortcut, so it is tried again without. */
    if (shortcut && status != NVRTC_SUCCESS && !strstr(compiling->image->log, "ptxas")) {
        status = attempt(compiling, options, NULL);
        shortcuts.distrusted = status == NVRTC_SUCCESS;
    }
    if (status == NVRTC_ERROR_OUT_OF_MEMORY || status == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE)
        return error_set(err, ERROR_MACHINE, "NVRTC failed: %s: %s", nvrtc.nvrtcGetErrorString(status),
                         compiling->image->log);
    bool links = compiling->image->built && !compiling->unit->ptx_only && unit_needs_linking(compiling->unit);
    return !links || link_relocatable(compiling, err);
}
