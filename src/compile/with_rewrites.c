#include "compile/backend.h"
#include "rewrite/rewrite.h"

#include <string.h>

/* A CUDA source's other options have done their work once there is PTX. */
static struct texts assembler_options(const struct unit *unit, struct arena *arena)
{
    static const char *const forms[][2] = {{"-Xptxas=", "-Xptxas="},
                                           {"--ptxas-options=", "-Xptxas="},
                                           {"-maxrregcount=", "-maxrregcount="},
                                           {"--maxrregcount=", "-maxrregcount="}};
    struct texts options = {0};
    for (size_t i = 0; i < unit->options.count; i++) {
        const char *option = unit->options.items[i];
        if (!source_is_cuda(unit->source))
            texts_add(&options, arena, option);
        for (size_t k = 0; source_is_cuda(unit->source) && k < COUNT_OF(forms); k++)
            if (text_starts(option, forms[k][0]))
                texts_add(&options, arena, arena_printf(arena, "%s%s", forms[k][1], strchr(option, '=') + 1));
    }
    return options;
}

bool compile_rewritten(struct compiling *compiling, backend *to_ptx, struct error *err)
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

    struct rewritten rewritten;
    struct error why;
    if (!rewrite_kernel(image->ptx, compiling->symbols.items[0], unit->rewriting, compiling->toolchain->major,
                        arena, &rewritten, &why)) {
        image->built = false;
        image->does_not_apply = true;
        image->reason = arena_text(arena, why.message);
        return true;
    }
    struct texts options = assembler_options(unit, arena);
    texts_merge(&options, arena, &rewritten.options);
    image->ptx = rewritten.ptx;
    return assemble_ptx(compiling, options, err);
}
