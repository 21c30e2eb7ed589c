#include "compile/compiler.h"

#include "base/clock.h"
#include "base/process.h"
#include "compile/diagnostics.h"
#include "source/ptx.h"

#include <string.h>
#include <sys/resource.h>

enum { LOG_LIMIT = 16384, COMPILER_NICENESS = 10 };

/* Null if the code has no such variable. */
static const char *find_symbol(struct arena *arena, const char *ptx, const char *name)
{
    const char *found = strchr(name, '<') ? NULL : ptx_find_variable(arena, ptx, name);
    const struct texts linked = found ? (struct texts){0} : ptx_variable_symbols(arena, ptx);
    return found ? found : find_linked_variable(&linked, name, arena);
}

static void describe(struct compiling *compiling)
{
    const struct unit *unit = compiling->unit;
    struct image *image = compiling->image;
    struct arena *arena = compiling->arena;
    if (unit->ptx_only) {
        image->code = image->ptx;
        image->code_size = strlen(image->ptx) + 1;
    }
    image->code_key = key_of(image->code, image->code_size);
    image->variables = ptx_device_variables(arena, image->ptx);
    for (size_t i = 0; i < unit->symbols.count; i++)
        texts_add(&image->symbols, arena, find_symbol(arena, image->ptx, unit->symbols.items[i]));
    for (size_t i = 0; i < unit->kernels.count && image->built; i++) {
        struct kernel *kernel = ARENA_PUSH(arena, image->kernels, image->kernel_count);
        image->built = ptx_read_kernel(arena, image->ptx, compiling->symbols.items[i], kernel);
        if (image->built)
            ptxas_read_resources(image->log, kernel);
        else
            compiling_lacks_kernel(compiling, unit->kernels.items[i], ptx_kernel_symbols(arena, image->ptx));
    }
}

static bool take_shared_ptx(struct compiling *compiling, struct error *err)
{
    (void)err;
    const struct image *shared = compiling->shared_ptx;
    compiling->image->built = true;
    compiling->image->ptx = shared->ptx;
    for (size_t i = 0; i < shared->kernel_count; i++)
        texts_add(&compiling->symbols, compiling->arena, shared->kernels[i].symbol);
    return true;
}

static bool run_backend(struct compiling *compiling, struct error *err)
{
    static backend *const backends[] = {
        [COMPILER_NVRTC] = compile_with_nvrtc,
        [COMPILER_NVCC] = compile_with_nvcc,
        [COMPILER_PTX] = compile_ptx,
        [COMPILER_CUBIN] = compile_cubin,
    };
    const struct unit *unit = compiling->unit;
    backend *const own = backends[unit->source->compiler];
    bool fits = true;
    if (compiling->shared_ptx && !unit->ptx_only)
        return compile_through_ptx(compiling, take_shared_ptx, err);
    if (unit->rewriting)
        return compile_through_ptx(compiling, own, err);
    if (unit->hints.may_not_fit && !screen_for_fit(compiling, own, &fits, err))
        return false;
    return !fits || own(compiling, err);
}

static bool compile(struct compiling *compiling, struct error *err)
{
    struct image *image = compiling->image;
    uint64_t start = clock_ns();
    image->log = image->ptx = "";
    if (!run_backend(compiling, err))
        return false;
    image->compile_ns = clock_ns() - start;
    if (compiling->unit->source->compiler == COMPILER_CUBIN)
        return true;
    if (image->built)
        describe(compiling);
    else if (!image->does_not_apply)
        explain_failure(compiling);
    image->log = arena_copy(compiling->arena, image->log, strnlen(image->log, LOG_LIMIT));
    return true;
}

static bool answer(const struct buf *request)
{
    struct arena arena = {0};
    struct wire in = wire_reader(request->data, request->size, &arena), out = {0};
    struct toolchain toolchain = {0};
    struct unit unit = {0};
    struct image image = {0}, shared_ptx = {0};
    bool has_ptx = false;
    struct compiling compiling = {.toolchain = &toolchain, .unit = &unit, .arena = &arena, .image = &image};
    struct error err = {0};
    wire_toolchain(&in, &toolchain);
    wire_text(&in, &compiling.folder);
    wire_unit(&in, &unit);
    WIRE(&in, has_ptx);
    if (has_ptx) {
        wire_image(&in, &shared_ptx);
        compiling.shared_ptx = &shared_ptx;
    }
    if (toolchain.fallback_arch && unit.arch > toolchain.fallback_arch) {
        unit.arch = toolchain.fallback_arch;
        unit.arch_suffix = '\0';
        unit.ptx_only = true;
    }
    bool compiled = compile(&compiling, &err);
    if (compiled)
        wire_image(&out, &image);
    else
        WIRE(&out, err);
    bool sent = channel_send(PARENT_CHANNEL, compiled ? COMPILER_IMAGE : COMPILER_ERROR, &out.out);
    buf_free(&out.out);
    arena_free(&arena);
    return sent;
}

void compiler_serve(void)
{
    child_follow_parent();
    /* The process that feeds the GPU must never wait for a core. */
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + COMPILER_NICENESS);
    struct buf request = {0};
    for (uint32_t kind = 0; channel_receive(PARENT_CHANNEL, &kind, &request) && answer(&request);)
        continue;
    buf_free(&request);
}
