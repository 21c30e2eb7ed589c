/* A source that is machine code already. It has no PTX, so its kernels and variables are read from the cubin.
 */
#include "compile/backend.h"
#include "cuda/demangle.h"
#include "source/cubin.h"
#include "source/signature.h"

/* By its linked name, or by a name that only one kernel has. */
static const char *find_kernel(const struct cubin *cubin, const char *name, struct arena *arena)
{
    struct texts matches = {0};
    if (texts_contain(&cubin->kernels, name))
        return name;
    for (size_t i = 0; i < cubin->kernels.count; i++)
        if (signature_matches(demangle(arena, cubin->kernels.items[i]), name))
            texts_add(&matches, arena, cubin->kernels.items[i]);
    return matches.count == 1 ? matches.items[0] : "";
}

bool compile_cubin(struct compiling *compiling, struct error *err)
{
    const struct unit *unit = compiling->unit;
    struct arena *arena = compiling->arena;
    struct image *image = compiling->image;
    struct cubin cubin;
    struct texts linked = {0};
    image->code = unit->source->cubin;
    image->code_size = unit->source->cubin_size;
    image->code_key = key_of(image->code, image->code_size);
    image->built = cubin_open(&cubin, (struct mapping){(const unsigned char *)image->code, image->code_size},
                              arena, err);
    if (!image->built)
        return false;
    const int32_t arch = cubin_arch(&cubin.elf).number;
    if (!unit->ptx_only && !arch_is_same(arch, unit->arch) &&
        (arch / 10 != unit->arch / 10 || arch > unit->arch)) {
        image->built = false;
        image->source_at_fault = true;
        image->reason = arena_printf(arena, "%s is machine code for sm_%d, and the GPU is sm_%d",
                                     unit->source->name, arch, unit->arch);
        image->hint = "give the .ptx file beside it as the source, if there is one, or capture on this GPU";
        return true;
    }
    for (size_t i = 0; i < cubin.variable_count; i++) {
        texts_add(&linked, arena, cubin.variables[i].symbol);
        if (!cubin.variables[i].is_constant)
            texts_add(&image->variables, arena, cubin.variables[i].symbol);
    }
    for (size_t i = 0; i < unit->symbols.count; i++)
        texts_add(&image->symbols, arena, find_linked_variable(&linked, unit->symbols.items[i], arena));
    for (size_t i = 0; i < unit->kernels.count && image->built; i++)
        if (!cubin_read_kernel(&cubin, find_kernel(&cubin, unit->kernels.items[i], arena), arena,
                               ARENA_PUSH(arena, image->kernels, image->kernel_count)))
            compiling_lacks_kernel(compiling, unit->kernels.items[i], cubin.kernels);
    return true;
}
