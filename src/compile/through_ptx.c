#include "compile/backend.h"
#include "rewrite/rewrite.h"

#include <string.h>

/* The other options have done their work once there is PTX. */
static struct texts assembler_options(const struct unit *unit, struct arena *arena)
{
    struct texts options = {0};
    for (size_t i = 0; i < unit->options.count; i++) {
        const char *option = unit->options.items[i];
        if (option_is_for_assembler(option) || text_starts(option + strspn(option, "-"), "maxrregcount="))
            texts_add(&options, arena, option);
    }
    return options;
}

/* Inline assembly that ends an empty kernel, holds the module, and opens an empty function for the kernel's
 * own end. NVRTC writes the module's header. */
static const char *as_cuda(const char *ptx, struct arena *arena)
{
    struct buf text = {0};
    buf_puts(&text, "extern \"C\" __global__ void gputune_before() { asm volatile(R\"gputune(ret; }\n");
    while (*ptx) {
        const size_t length = strcspn(ptx, "\n");
        const char *start = ptx + strspn(ptx, " \t");
        if (!text_starts(start, ".version") && !text_starts(start, ".target") &&
            !text_starts(start, ".address_size"))
            buf_add(&text, ptx, length);
        buf_puts(&text, "\n");
        ptx += length + (ptx[length] != '\0');
    }
    buf_puts(&text, ".func gputune_after() {)gputune\"); }\n");
    return buf_finish(&text, arena);
}

/* nvJitLink makes relocatable code, which takes more registers and cannot spill to shared memory. NVRTC's
 * ptxas compiles a whole program, as nvcc's does. */
static bool assemble(struct compiling *compiling, const char *ptx, struct texts options, struct error *err)
{
    const struct unit *unit = compiling->unit;
    const struct source source = {unit->source->name, as_cuda(ptx, compiling->arena), .self_contained = true};
    struct compiling inner = *compiling;
    inner.unit =
        &(struct unit){&source, .options = options, .arch = unit->arch, .arch_suffix = unit->arch_suffix};
    compiling->image->built = unit->ptx_only;
    const bool ok = unit->ptx_only || compile_with_nvrtc(&inner, err);
    compiling->image->ptx = ptx;
    return ok;
}

bool compile_through_ptx(struct compiling *compiling, backend *to_ptx, struct error *err)
{
    const struct unit *unit = compiling->unit;
    struct image *image = compiling->image;
    struct arena *arena = compiling->arena;
    struct unit without_code = *unit;
    without_code.ptx_only = true;
    compiling->unit = &without_code;
    const bool ok = to_ptx(compiling, err);
    compiling->unit = unit;
    if (!ok || !image->built)
        return ok;

    struct rewritten rewritten = {.ptx = image->ptx};
    struct error why;
    if (!unit->rewriting && unit->source->compiler == COMPILER_NVCC)
        return assemble_with_nvcc(compiling, err);
    if (rewriting_has_choice(unit->rewriting) &&
        !rewrite_kernel(image->ptx, compiling->symbols.items[0], unit->rewriting, compiling->toolchain->major,
                        arena, &rewritten, &why)) {
        image->built = false;
        image->does_not_apply = true;
        image->reason = arena_text(arena, why.message);
        return true;
    }
    struct texts options = assembler_options(unit, arena);
    texts_merge(&options, arena, &rewritten.options);
    return assemble(compiling, rewritten.ptx, options, err);
}
