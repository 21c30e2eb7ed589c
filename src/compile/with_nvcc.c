#include "base/file.h"
#include "base/process.h"
#include "compile/backend.h"
#include "source/ptx.h"

#include <unistd.h>

enum { OUTPUT_LIMIT = 256 << 20 };

#define ADDRESS_PREFIX "gputune_kernel_"

/* Taking a kernel's address instantiates it, and the PTX then shows its linked name. */
static bool write_source(const struct unit *unit, struct error *err)
{
    struct buf text = {0};
    unit_render(unit, &text);
    buf_puts(&text, "\n#line 1 \"__nv_name_map\"\nextern \"C\" {");
    for (size_t i = 0; i < unit->kernels.count; i++)
        if (!kernel_name_is_mangled(unit->kernels.items[i]))
            buf_printf(&text, "__device__ void *" ADDRESS_PREFIX "%zu = (void *)%s;\n", i,
                       unit->kernels.items[i]);
    buf_puts(&text, "}\n");
    bool ok = file_replace_unsynced("kernel.cu", text.data, text.size, err);
    buf_free(&text);
    return ok;
}

struct stage {
    const char *goal, *input, *output;
};

static bool run_stage(struct compiling *compiling, struct texts options, struct stage stage,
                      struct buf *product, struct error *err)
{
    struct arena *arena = compiling->arena;
    const char *arch = compiling_arch_option(compiling, compiling->unit->ptx_only);
    const char *const fixed[] = {
        compiling->toolchain->nvcc, stage.goal, stage.input, "-o", stage.output, arch, "-Xptxas=-v"};
    struct texts arguments = {0}, environment = {(const char *[]){"TMPDIR=."}, 1};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        texts_add(&arguments, arena, fixed[i]);
    for (size_t i = 0; i < options.count; i++)
        texts_add(&arguments, arena, options.items[i]);
    struct buf log = {0};
    int status = 0;
    buf_puts(&log, compiling->image->log);
    bool ran = program_run(&arguments, &environment, &log, &status, err);
    compiling->image->log = buf_finish(&log, arena);
    compiling->image->built = ran && status == 0;
    return ran && (status != 0 || file_read(stage.output, OUTPUT_LIMIT, product, err));
}

static bool run_stages(struct compiling *compiling, struct texts options, struct error *err)
{
    struct image *image = compiling->image;
    struct buf ptx = {0}, cubin = {0};
    bool ok = write_source(compiling->unit, err) &&
              run_stage(compiling, options, (struct stage){"-ptx", "kernel.cu", "kernel.ptx"}, &ptx, err);
    if (ok && image->built && !compiling->unit->ptx_only)
        ok = run_stage(compiling, options, (struct stage){"-cubin", "kernel.ptx", "kernel.cubin"}, &cubin,
                       err);
    image->code_size = cubin.size;
    image->code = buf_finish(&cubin, compiling->arena);
    image->ptx = buf_finish(&ptx, compiling->arena);
    return ok;
}

bool compile_with_nvcc(struct compiling *compiling, struct error *err)
{
    const struct unit *unit = compiling->unit;
    struct arena *arena = compiling->arena;
    struct texts options = {0};
    compiling_add_user_folders(compiling, &options);
    for (size_t i = 0; i < unit->options.count; i++)
        texts_add(&options, arena, unit->options.items[i]);
    /* nvcc passes paths through a shell and writes them into the code, so it gets only fixed ones. */
    const char *start = path_absolute(arena, ".");
    if (chdir(compiling->folder) != 0)
        return error_errno(err, "cannot enter %s", compiling->folder);
    bool ok = run_stages(compiling, options, err);
    if (chdir(start) != 0)
        return error_errno(err, "cannot enter %s", start);
    for (size_t i = 0; ok && i < unit->kernels.count; i++) {
        const char *linked =
            ptx_initializer(arena, compiling->image->ptx, arena_printf(arena, ADDRESS_PREFIX "%zu", i));
        texts_add(&compiling->symbols, arena, linked ? linked : unit->kernels.items[i]);
    }
    return ok;
}
