/* The code must be what the user's own nvcc makes, so nothing is added that device code could see. */
#include "base/file.h"
#include "compile/backend.h"
#include "compile/nvcc.h"
#include "cuda/demangle.h"
#include "source/ptx.h"
#include "source/signature.h"

#include <string.h>

enum { OUTPUT_LIMIT = 256 << 20 };

#define ADDRESS_PREFIX "gputune_kernel_"

/* Taking a kernel's address instantiates it. In host code that does what a launch does. In device code it
 * shows the linked name in the PTX, and may change the machine code. */
static bool write_source(const struct compiling *compiling, const char *space, struct error *err)
{
    const struct unit *unit = compiling->unit;
    struct buf text = {0};
    unit_render(unit, &text);
    buf_puts(&text, "\n#line 1 \"__nv_name_map\"\nextern \"C\" {");
    for (size_t i = 0; i < unit->kernels.count; i++)
        if (!kernel_name_is_mangled(unit->kernels.items[i]))
            buf_printf(&text, "%s void *" ADDRESS_PREFIX "%zu = (void *)%s;\n", space, i,
                       unit->kernels.items[i]);
    buf_puts(&text, "}\n");
    bool ok = file_replace_unsynced(path_join(compiling->arena, compiling->folder, "kernel.cu"), text.data,
                                    text.size, err);
    buf_free(&text);
    return ok;
}

/* Does nothing once the image has failed. */
static bool run(struct compiling *compiling, const char *words, struct error *err)
{
    struct image *image = compiling->image;
    struct buf log = {0};
    buf_puts(&log, image->log);
    bool ran =
        !image->built || nvcc_run(compiling->toolchain, compiling->folder, words,
                                  nvcc_options(compiling->unit, compiling->arena), &log, &image->built, err);
    image->log = buf_finish(&log, compiling->arena);
    return ran;
}

static bool read_output(const struct compiling *compiling, const char *name, const char **bytes, size_t *size,
                        struct error *err)
{
    struct buf content = {0};
    bool ok = !compiling->image->built ||
              file_read(path_join(compiling->arena, compiling->folder, name), OUTPUT_LIMIT, &content, err);
    *size = content.size;
    *bytes = buf_finish(&content, compiling->arena);
    return ok;
}

static bool build(struct compiling *compiling, struct error *err)
{
    struct image *image = compiling->image;
    bool ptx_only = compiling->unit->ptx_only, links = !ptx_only && unit_needs_linking(compiling->unit);
    image->built = true;
    return write_source(compiling, "", err) &&
           run(compiling,
               ptx_only ? "-ptx kernel.cu -o kernel.ptx"
                        : "-cubin --keep -Xptxas=-v kernel.cu -o kernel.cubin",
               err) &&
           read_output(compiling, "kernel.ptx", &image->ptx, &(size_t){0}, err) &&
           (!links || run(compiling, "-dlink -cubin kernel.cubin -o linked.cubin -lcudadevrt", err)) &&
           (ptx_only || read_output(compiling, links ? "linked.cubin" : "kernel.cubin", &image->code,
                                    &image->code_size, err));
}

bool assemble_with_nvcc(struct compiling *compiling, struct error *err)
{
    struct image *image = compiling->image;
    return file_replace_unsynced(path_join(compiling->arena, compiling->folder, "kernel.ptx"), image->ptx,
                                 strlen(image->ptx), err) &&
           run(compiling, "-cubin -Xptxas=-v kernel.ptx -o kernel.cubin", err) &&
           read_output(compiling, "kernel.cubin", &image->code, &image->code_size, err);
}

/* The one kernel that has this name, or else this name without its namespaces and template arguments. Null if
 * there is no such kernel, or several. */
static const char *only_match(const struct texts *symbols, const char *wanted, struct arena *arena)
{
    const char *const names[] = {wanted, signature_read(wanted, arena).bare};
    for (size_t form = 0; form < COUNT_OF(names); form++) {
        struct texts matches = {0};
        for (size_t i = 0; i < symbols->count; i++)
            if (signature_matches(demangle(arena, symbols->items[i]), names[form]))
                texts_add_once(&matches, arena, symbols->items[i]);
        if (matches.count == 1)
            return matches.items[0];
    }
    return NULL;
}

/* A second compilation, whose code is thrown away. */
static bool ask_for_names(struct compiling *compiling, const char **ptx, struct error *err)
{
    return write_source(compiling, "__device__", err) && run(compiling, "-ptx kernel.cu -o names.ptx", err) &&
           read_output(compiling, "names.ptx", ptx, &(size_t){0}, err);
}

bool compile_with_nvcc(struct compiling *compiling, struct error *err)
{
    const struct texts *kernels = &compiling->unit->kernels;
    struct arena *arena = compiling->arena;
    if (!build(compiling, err))
        return false;
    struct texts symbols = ptx_kernel_symbols(arena, compiling->image->ptx);
    const char *names = NULL;
    for (size_t i = 0; compiling->image->built && i < kernels->count; i++) {
        const char *wanted = kernels->items[i];
        const char *linked = kernel_name_is_mangled(wanted) ? wanted : only_match(&symbols, wanted, arena);
        if (!linked && !names && !ask_for_names(compiling, &names, err))
            return false;
        if (!linked)
            linked = ptx_initializer(arena, names, arena_printf(arena, ADDRESS_PREFIX "%zu", i));
        texts_add(&compiling->symbols, arena, linked ? linked : wanted);
    }
    return true;
}
